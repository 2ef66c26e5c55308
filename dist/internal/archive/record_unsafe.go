package archive

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/farside/farside/dist/internal/codec"
)

// A Layout turns values of one type into records, and back. One goroutine uses it at a time.
//
// A record is package codec's encoding, with two changes. The elements of a slice lose their padding too.
// And a value with nothing in it takes one byte, so that a file's size bounds the number of its records.
type Layout struct {
	fields []field
	stride int // of values in memory
	// least is the size of the smallest record. If isFixed, all have that size. If isDense, they are as in memory.
	least                     int
	isFixed, isDense, isEmpty bool
	// refusal is set once append has met a value that next would not take.
	refusal error
}

// mostBlank bounds a slice whose elements are all padding, as no bytes vouch for their number.
const mostBlank = 1 << 20

// A field is a piece of a value that codec encodes as it should be, or else a slice that has padded elements, at any depth.
type field struct {
	codec.Decoder
	offset  uintptr
	padded  reflect.Type // of that slice; the decoder then has only its elements' plan
	element *Layout
}

// LayoutOf returns the layout of a type that can travel. Without ownStrings, decoded strings last until the reader's next chunk.
func LayoutOf(t reflect.Type, ownStrings bool) *Layout {
	p := codec.Of(t)
	l := &Layout{stride: int(t.Size()), least: max(p.Fixed, 1), isFixed: p.IsPlain(), isEmpty: p.IsPlain() && p.Fixed == 0}
	l.isDense = l.isFixed && !l.isEmpty && p.Fixed == l.stride
	l.add(t, 0, ownStrings)
	return l
}

func (l *Layout) add(t reflect.Type, offset uintptr, ownStrings bool) {
	switch {
	case !hasPaddedSlice(t):
		l.fields = append(l.fields, field{codec.Decoder{Plan: codec.Of(t), OwnStrings: ownStrings, OwnSlices: true}, offset, nil, nil})
	case t.Kind() == reflect.Slice:
		l.fields = append(l.fields, field{codec.Decoder{Plan: codec.Of(t.Elem())}, offset, t, LayoutOf(t.Elem(), ownStrings)})
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			l.add(t.Elem(), offset+i*t.Elem().Size(), ownStrings)
		}
	default:
		for f := range t.Fields() {
			if f.Name != "_" {
				l.add(f.Type, offset+f.Offset, ownStrings)
			}
		}
	}
}

func hasPaddedSlice(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice:
		if element := codec.Of(t.Elem()); element.IsPlain() {
			return element.Fixed != int(t.Elem().Size())
		}
		return hasPaddedSlice(t.Elem())
	case reflect.Array:
		return hasPaddedSlice(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" && hasPaddedSlice(f.Type) {
				return true
			}
		}
	}
	return false
}

// A run is the elements of a slice, which it keeps alive.
type run struct {
	start       unsafe.Pointer
	len, stride int
}

func runOf(slice reflect.Value) run {
	return run{slice.UnsafePointer(), slice.Len(), int(slice.Type().Elem().Size())}
}

func (r run) at(i int) unsafe.Pointer { return unsafe.Add(r.start, i*r.stride) }

// bytes views n elements without pointers, from element i on.
func (r run) bytes(i, n int) []byte { return unsafe.Slice((*byte)(r.at(i)), n*r.stride) }

func (l *Layout) size(value unsafe.Pointer) (size int) {
	for i := range l.fields {
		f := &l.fields[i]
		if f.padded == nil {
			size += f.Size(unsafe.Add(value, f.offset))
			continue
		}
		elements := runOf(f.slice(value))
		size += len(binary.AppendUvarint(nil, uint64(elements.len)+1))
		if f.IsPlain() {
			size += elements.len * f.Fixed
			continue
		}
		for j := range elements.len {
			size += f.element.size(elements.at(j))
		}
	}
	return size
}

func (f *field) slice(value unsafe.Pointer) reflect.Value {
	return reflect.NewAt(f.padded, unsafe.Add(value, f.offset)).Elem()
}

func (l *Layout) append(b []byte, value unsafe.Pointer) []byte {
	if l.isEmpty {
		return append(b, 0)
	}
	return l.appendFields(b, value, &l.refusal)
}

func (l *Layout) appendFields(b []byte, value unsafe.Pointer, refusal *error) []byte {
	for i := range l.fields {
		switch f := &l.fields[i]; {
		case f.padded == nil:
			b = f.Append(b, unsafe.Add(value, f.offset))
		case f.slice(value).IsNil():
			b = append(b, 0)
		default:
			elements := runOf(f.slice(value))
			if f.element.isEmpty && elements.len > mostBlank {
				*refusal = fmt.Errorf("a %v has %d elements with only blank fields, and a file may hold %d", f.padded, elements.len, mostBlank)
			}
			b = binary.AppendUvarint(b, uint64(elements.len)+1)
			for j := range elements.len {
				b = f.element.appendFields(b, elements.at(j), refusal)
			}
		}
	}
	return b
}

// next decodes the record at the start of b, and returns the rest. It reports false if b does not hold a whole one.
func (l *Layout) next(b []byte, value unsafe.Pointer) (rest []byte, ok bool) {
	if l.isEmpty {
		return b[min(len(b), 1):], len(b) > 0
	}
	return l.nextFields(b, value)
}

func (l *Layout) nextFields(b []byte, value unsafe.Pointer) (rest []byte, ok bool) {
	for i := range l.fields {
		if f := &l.fields[i]; f.padded == nil {
			b, ok = f.Next(b, unsafe.Add(value, f.offset))
		} else {
			b, ok = f.nextPadded(b, f.slice(value))
		}
		if !ok {
			return nil, false
		}
	}
	return b, true
}

func (f *field) nextPadded(b []byte, slice reflect.Value) (rest []byte, ok bool) {
	number, width := binary.Uvarint(b)
	if width <= 0 {
		return nil, false
	}
	b = b[width:]
	if number == 0 {
		slice.SetZero()
		return b, true
	}
	most := len(b) / f.element.least
	if f.element.isEmpty {
		most = mostBlank
	}
	if number-1 > uint64(most) {
		return nil, false
	}
	slice.Set(reflect.MakeSlice(f.padded, int(number-1), int(number-1)))
	for elements, i := runOf(slice), 0; i < elements.len; i++ {
		if b, ok = f.element.nextFields(b, elements.at(i)); !ok {
			return nil, false
		}
	}
	return b, true
}
