package heap

import "unsafe"

// Allocator returns the address that the translated functions take. It lasts as long as h.
func (h *Heap) Allocator() unsafe.Pointer { return unsafe.Pointer(&h.allocator) }
