package heap

import "unsafe"

// Allocator returns the address that the translated functions take. It lasts as long as h.
func (h *Heap) Allocator() unsafe.Pointer { return unsafe.Pointer(&h.allocator) }

// link stores a pointer as C does, unseen by the collector, as Heap.records keeps all extents.
// While the collector marks, plain stores would take longer than the rest of the allocator.
func link(field **Extent, to *Extent) {
	*(*uintptr)(unsafe.Pointer(field)) = uintptr(unsafe.Pointer(to))
}
