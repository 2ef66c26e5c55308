package distcore

import "reflect"

// An Array is a upc.Array of any type. Each slice here is of that type.
type Array interface {
	Len() int
	// Local returns the caller's own elements.
	Local() (slice any)
	Get(i int, slice any)
	Put(i int, slice any)
}

// An ArrayMark is embedded in a upc.Array, to which it adds no exported name.
type ArrayMark struct{ array Array }

// Mark returns the mark for an array.
func Mark(a Array) ArrayMark { return ArrayMark{a} }

func (m *ArrayMark) untyped() Array { return m.array }

// ArrayIn reports whether a pointer, which is not nil, leads to a upc.Array. The array is nil if that is a zero value.
func ArrayIn(pointer any) (a Array, isArray bool) {
	marked, isArray := pointer.(interface{ untyped() Array })
	if !isArray {
		return nil, false
	}
	for field := range reflect.Indirect(reflect.ValueOf(pointer)).Type().Fields() { // a struct that embeds an array has the method too
		if field.Type == reflect.TypeFor[ArrayMark]() {
			return marked.untyped(), true
		}
	}
	return nil, false
}
