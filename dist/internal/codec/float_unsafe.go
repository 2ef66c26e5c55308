package codec

import (
	"reflect"
	"unsafe"
)

// A floatRun is so many floats of one width, side by side.
type floatRun struct{ offset, width, count uintptr }

// floatsOf is for a type that can be a key.
func floatsOf(t reflect.Type) (runs []floatRun) {
	add := func(inner []floatRun, offset uintptr) {
		for _, r := range inner {
			runs = append(runs, floatRun{offset + r.offset, r.width, r.count})
		}
	}
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		return []floatRun{{0, t.Size(), 1}}
	case reflect.Complex64, reflect.Complex128:
		return []floatRun{{0, t.Size() / 2, 2}}
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Name != "_" {
				add(floatsOf(field.Type), field.Offset)
			}
		}
	case reflect.Array:
		inner, step := floatsOf(t.Elem()), t.Elem().Size()
		if len(inner) == 1 && inner[0].width*inner[0].count == step && t.Len() > 0 {
			return []floatRun{{0, inner[0].width, t.Size() / inner[0].width}}
		}
		for i := 0; i < t.Len() && len(inner) > 0; i++ {
			add(inner, uintptr(i)*step)
		}
	}
	return runs
}

// HasFloats reports whether keys of the type need Normalize.
func (p *Plan) HasFloats() bool { return len(p.floats) > 0 }

// Normalize turns each -0 in a key into 0, so that equal keys have one encoding. It reports false if the key holds a NaN.
func Normalize[T any](p *Plan, key *T) bool { return p.normalize(unsafe.Pointer(key)) }

func (p *Plan) normalize(key unsafe.Pointer) bool {
	for _, r := range p.floats {
		start := unsafe.Add(key, r.offset)
		if r.width == 4 && !normalize(unsafe.Slice((*float32)(start), r.count)) || r.width == 8 && !normalize(unsafe.Slice((*float64)(start), r.count)) {
			return false
		}
	}
	return true
}

func normalize[F float32 | float64](floats []F) bool {
	for i, x := range floats {
		if x == 0 {
			floats[i] = 0
		} else if x != x {
			return false
		}
	}
	return true
}
