package dist

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/farside/farside/dist/internal/radix"
	"github.com/farside/farside/dist/internal/samplesort"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// Sort sorts the elements of all members' slices, and returns this member's run of the whole. It is collective.
//
// The runs follow the order of the members. Their lengths differ by at most one, whatever the keys, and however they were spread.
// The order is that of [slices.Sort], so NaNs come first.
//
// Sort uses s as working space, and the result may share its memory. Write s = dist.Sort(t, s), or pass a copy to keep s.
// It panics if the members' element types differ.
func Sort[T cmp.Ordered](t *shmem.Team, s []T) []T {
	c := beginWithElements[T](t, "dist.Sort", nil)
	s, isSorted := samplesort.Mirror(c, s, cmp.Compare[T], radix.Reverse[T])
	if isSorted {
		return s
	}
	zero, size := reflect.Zero(reflect.TypeFor[T]()), mem.SizeOf[T]()
	switch signed := zero.CanInt(); {
	case zero.Kind() == reflect.String:
		return samplesort.Sort(c, t, s, samplesort.ByComparing(cmp.Compare[T], sortStrings[T]))
	case zero.Kind() == reflect.Float32:
		return sortFloats[uint32](c, t, s)
	case zero.Kind() == reflect.Float64:
		return sortFloats[uint64](c, t, s)
	case signed && size == 1:
		return sortIntegers[int8](c, t, s)
	case signed && size == 2:
		return sortIntegers[int16](c, t, s)
	case signed && size == 4:
		return sortIntegers[int32](c, t, s)
	case signed:
		return sortIntegers[int64](c, t, s)
	case size == 1:
		return sortIntegers[uint8](c, t, s)
	case size == 2:
		return sortIntegers[uint16](c, t, s)
	case size == 4:
		return sortIntegers[uint32](c, t, s)
	default:
		return sortIntegers[uint64](c, t, s)
	}
}

// SortFunc is like [Sort], in the order that compare gives, as for [slices.SortFunc]. All members must pass the same order.
// Equal elements end up in any order.
//
// An element holds whatever a message may, and SortFunc panics if it holds more. Elements that came from one member
// share the memory of their strings, so to keep one keeps all.
func SortFunc[T any](t *shmem.Team, s []T, compare func(a, b T) int) []T {
	c := beginWithElements[T](t, "dist.SortFunc", refuseNil(compare == nil, "compare"))
	s, isSorted := samplesort.Mirror(c, s, compare, samplesort.ReverseBy(compare))
	if isSorted {
		return s
	}
	return samplesort.Sort(c, t, s, samplesort.ByComparing(compare, func(s []T) { slices.SortFunc(s, compare) }))
}

func sortIntegers[As radix.Integer, T any](c distcore.Call, t *shmem.Team, s []T) []T {
	order := samplesort.Order[As]{Compare: cmp.Compare[As], Sort: radix.Sort[As], Merge: radix.Merge[As]}
	return numbersAs[T](samplesort.Sort(c, t, numbersAs[As](s), order))
}

func sortStrings[T cmp.Ordered](s []T) {
	if !radix.SortMonotone(s) {
		slices.Sort(s)
	}
}

func sortFloats[As uint32 | uint64, T cmp.Ordered](c distcore.Call, t *shmem.Team, s []T) []T {
	if sortMonotoneAcross(c, s) { // then the two conversions would be most of the work
		return samplesort.Sort(c, t, s, samplesort.ByComparing(cmp.Compare[T], nil))
	}
	radix.FromFloats(numbersAs[As](s))
	s = sortIntegers[As](c, t, s)
	radix.ToFloats(numbersAs[As](s))
	return s
}

// sortMonotoneAcross sorts each member's numbers, if all of them together nearly ascend, and reports whether it has.
func sortMonotoneAcross[T cmp.Ordered](c distcore.Call, s []T) bool {
	var mine []T
	if len(s) > 0 {
		mine = []T{s[0], s[len(s)-1]}
	}
	return slices.IsSorted(slices.Concat(distcore.Collect(c, mine)...)) && !slices.Contains(distcore.Gather(c, radix.SortMonotone(s)), false)
}

// numbersAs views numbers as another type of the same size.
func numbersAs[To, From any](s []From) []To { return mem.View[To](mem.Bytes(s), len(s)) }
