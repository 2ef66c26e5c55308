package atom

import "unsafe"

// cast reinterprets v as another type of the same size.
func cast[To, From any](v From) To { return *(*To)(unsafe.Pointer(&v)) }

// as reinterprets p as a pointer to another type of the same size.
func as[To, From any](p *From) *To { return (*To)(unsafe.Pointer(p)) }

// Bits returns the bits of v, extended with zeros.
func Bits[T Value](v T) uint64 {
	return inlineCast(func() uint64 {
		switch unsafe.Sizeof(v) {
		case 1:
			return uint64(cast[uint8](v))
		case 2:
			return uint64(cast[uint16](v))
		case 4:
			return uint64(cast[uint32](v))
		}
		return cast[uint64](v)
	})
}

// FromBits returns the T that has the low bits of b.
func FromBits[T Value](b uint64) T {
	return inlineCast(func() (v T) {
		switch unsafe.Sizeof(v) {
		case 1:
			return cast[T](uint8(b))
		case 2:
			return cast[T](uint16(b))
		case 4:
			return cast[T](uint32(b))
		}
		return cast[T](b)
	})
}
