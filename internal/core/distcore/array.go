package distcore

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

// ArrayIn returns the array that a pointer leads to, or nil if it leads to none. The pointer is not nil.
func ArrayIn(pointer any) Array {
	if marked, is := pointer.(interface{ untyped() Array }); is {
		return marked.untyped()
	}
	return nil
}
