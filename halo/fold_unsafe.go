package halo

import (
	"reflect"
	"unsafe"

	"github.com/farside/farside/shmem"
)

// combine picks the loops for T's kind, as not every number has an order or bits.
func combine[T shmem.Number](op shmem.Op, cells []T, at []int32, values []T) bool {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Int8:
		return combineIntegers(op, as[int8](cells), at, as[int8](values))
	case reflect.Int16:
		return combineIntegers(op, as[int16](cells), at, as[int16](values))
	case reflect.Int32:
		return combineIntegers(op, as[int32](cells), at, as[int32](values))
	case reflect.Int64, reflect.Int:
		return combineIntegers(op, as[int64](cells), at, as[int64](values))
	case reflect.Uint8:
		return combineIntegers(op, as[uint8](cells), at, as[uint8](values))
	case reflect.Uint16:
		return combineIntegers(op, as[uint16](cells), at, as[uint16](values))
	case reflect.Uint32:
		return combineIntegers(op, as[uint32](cells), at, as[uint32](values))
	case reflect.Uint64, reflect.Uint, reflect.Uintptr:
		return combineIntegers(op, as[uint64](cells), at, as[uint64](values))
	case reflect.Float32:
		return combineOrdered(op, as[float32](cells), at, as[float32](values))
	case reflect.Float64:
		return combineOrdered(op, as[float64](cells), at, as[float64](values))
	}
	return combineNumbers(op, cells, at, values)
}

// as views numbers as another type of the same width and kind.
func as[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
