package dist

import (
	"iter"
	"reflect"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/codec"
)

// A slicePiece is a slice variable of each member's.
type slicePiece struct{ slice reflect.Value }

func sliceText(element reflect.Type) string { return "slice of " + codec.Of(element).Shape }

func (p slicePiece) storedAs() (string, *archive.Layout) {
	element := p.slice.Type().Elem()
	return sliceText(element), archive.LayoutOf(element, true)
}

// otherForms lets each member get what it would have held without Same: the whole slice, or a slice of the one value.
func (p slicePiece) otherForms() map[string]reflect.Type {
	t := p.slice.Type()
	return map[string]reflect.Type{sameText(t): t, sameText(t.Elem()): t.Elem()}
}

func (p slicePiece) records() (int, iter.Seq[reflect.Value]) { return recordsIn(p.slice) }

func recordsIn(slice reflect.Value) (int, iter.Seq[reflect.Value]) {
	return slice.Len(), func(yield func(reflect.Value) bool) { yield(slice) }
}

func (p slicePiece) stage(from source) (commit func(), err error) {
	var mine reflect.Value
	switch t := p.slice.Type(); {
	case from.otherRecord == t:
		if mine, err = from.readSame(reflect.SliceOf(t)); err == nil {
			mine = mine.Index(0)
		}
	case from.otherRecord != nil:
		mine, err = from.readSame(t)
	case from.isSameSize():
		mine, err = from.read(t, from.Records(from.Rank()), from.Records(from.Rank()+1))
	default:
		mine, err = from.read(t, from.ShareStart(from.total, from.Rank()), from.ShareStart(from.total, from.Rank()+1))
	}
	return func() { p.slice.Set(mine) }, err
}
