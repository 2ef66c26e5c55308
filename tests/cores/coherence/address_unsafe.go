package coherence

import "unsafe"

// Address returns where p points. The model only compares addresses, and shared memory never moves.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// Reads reports a read of *p, and returns p.
func Reads[T any](p *T) *T {
	Access(Address(p), unsafe.Sizeof(*p), false)
	return p
}

// Writes reports a write of *p, and returns p.
func Writes[T any](p *T) *T {
	Access(Address(p), unsafe.Sizeof(*p), true)
	return p
}

// Copies reports a copy that the compiler does not.
func Copies(dst, src []byte) {
	n := uintptr(min(len(dst), len(src)))
	Access(Address(unsafe.SliceData(src)), n, false)
	Access(Address(unsafe.SliceData(dst)), n, true)
}
