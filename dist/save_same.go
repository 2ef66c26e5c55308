package dist

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/core/distcore"
)

// Same returns a part for a value that every member holds, such as a step or a model. [Save] stores it once, and [Load] gives it to
// every member, at any job size. The value is whatever a message may be. Save fails unless all members hold the same, bit for bit.
//
// Same also loads what was saved as a plain slice: a []T of one element, or a slice of the type T itself. All members that had
// any elements must have had the same. In turn, what Same has saved loads into a plain slice, and every member gets all of it.
func Same[T any](v *T) Part {
	return basicPart{target: v, pieceFor: func(c fileCall) (piece, error) {
		if v == nil {
			return nil, fmt.Errorf("the %T of Same is nil", v)
		}
		return samePiece{c.Call, reflect.ValueOf(v).Elem()}, codec.For[T]().Refusal
	}}
}

// A samePiece is stored as one record, from the first member.
type samePiece struct {
	call  distcore.Call
	value reflect.Value
}

func sameText(t reflect.Type) string { return "same " + codec.Of(t).Shape }

func (p samePiece) storedAs() (string, *archive.Layout) {
	return sameText(p.value.Type()), archive.LayoutOf(p.value.Type(), true)
}

func (p samePiece) otherForms() map[string]reflect.Type {
	t := p.value.Type()
	forms := map[string]reflect.Type{sliceText(t): t}
	if t.Kind() == reflect.Slice {
		forms[sliceText(t.Elem())] = t.Elem()
	}
	return forms
}

// asSlice views the value as a slice of so many elements, which is 0 or 1.
func (p samePiece) asSlice(n int) reflect.Value {
	return reflect.SliceAt(p.value.Type(), p.value.Addr().UnsafePointer(), n)
}

// verify compares the sizes and checksums of the members' records, so the values need not travel.
func (p samePiece) verify() error {
	_, layout := p.storedAs()
	_, records := recordsIn(p.asSlice(1))
	var w archive.Writer
	_ = w.Write(io.Discard, layout, records) // it has made the chunk, and an error comes again when that is written
	chunks := distcore.Gather(p.call, w.Chunks[0])
	for member, chunk := range chunks {
		if chunk != chunks[0] {
			return fmt.Errorf("the values of Same differ between PE %d and PE %d", p.call.WorldRank(0), p.call.WorldRank(member))
		}
	}
	return nil
}

func (p samePiece) records() (int, iter.Seq[reflect.Value]) {
	return recordsIn(p.asSlice(oneIf(p.call.Rank() == 0)))
}

func (p samePiece) stage(from source) (commit func(), err error) {
	t := p.value.Type()
	var values reflect.Value
	switch from.otherRecord {
	case nil:
		values, err = from.readSame(reflect.SliceOf(t))
	case t:
		if values, err = from.readCommon(reflect.SliceOf(t)); err == nil && values.Len() != 1 {
			err = from.refuse(fmt.Errorf("it was saved as a slice of %d elements, so it is not one value for Same", values.Len()))
		}
	default:
		values, err = from.readCommon(t)
		return func() { p.value.Set(values) }, err
	}
	return func() { p.value.Set(values.Index(0)) }, err
}

// readSame returns a slice of the one record of a part that Same has saved.
func (s source) readSame(slice reflect.Type) (reflect.Value, error) {
	if s.total != 1 {
		return reflect.Value{}, archive.Damaged("one value has %d records", s.total)
	}
	return s.read(slice, 0, 1)
}

// readCommon returns the slice that each writer had, unless it had an empty one.
func (s source) readCommon(slice reflect.Type) (reflect.Value, error) {
	n, areAlike := s.CommonRecords()
	if !areAlike {
		return reflect.Value{}, s.refuse(errors.New("it was saved as a slice that differed between the PEs, so load it without Same"))
	}
	return s.read(slice, 0, n)
}
