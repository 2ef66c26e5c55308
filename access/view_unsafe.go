package access

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
)

// A View is a run of bytes in which [At] finds variables by their offsets. It
// is a small value, to be copied freely. The zero View is empty.
type View struct {
	bytes  []byte
	region *region // nil unless the bytes came from Allocate
}

// ViewOf returns a view of the memory of s, which is often a []byte.
func ViewOf[T Value](s []T) View { return View{bytes: mem.Bytes(s)} }

// Len returns the number of bytes.
func (v View) Len() int { return len(v.bytes) }

// Slice returns the view of the bytes from lo up to but not including hi.
func (v View) Slice(lo, hi int) View {
	v.checkLive("Slice")
	if lo < 0 || hi < lo || hi > len(v.bytes) {
		panic(fmt.Errorf("access: Slice: range [%d:%d] is outside a view of %d bytes", lo, hi, len(v.bytes)))
	}
	return View{v.bytes[lo:hi:hi], v.region}
}

// Bytes returns the bytes as a plain slice, which must not outlive [View.Free].
func (v View) Bytes() []byte {
	v.checkLive("Bytes")
	return v.bytes
}

// At returns the T that starts at a byte offset in v, in the processor's byte order:
//
//	access.FetchAdd(access.At[float32](v, 12), 0.5)
//
// It panics if v was freed, if the T is not wholly inside v, or if its address
// is not a multiple of its size. The pointer itself cannot be checked, and must
// not outlive [View.Free]. The byte of a bool must hold 0 or 1.
func At[T Value](v View, offset int) *T {
	return atom.Inline(func() *T {
		size := mem.SizeOf[T]()
		if offset < 0 || offset > len(v.bytes)-size || (mem.Address(v.bytes)+uintptr(offset))%uintptr(size) != 0 || v.freed() {
			panic(v.refusal(reflect.TypeFor[T](), offset))
		}
		return (*T)(unsafe.Add(mem.Pointer(v.bytes), offset))
	})
}

func (v View) refusal(t reflect.Type, offset int) error {
	v.checkLive("At")
	if offset < 0 || offset > len(v.bytes)-int(t.Size()) {
		return fmt.Errorf("access: At: %v at offset %d is outside a view of %d bytes", t, offset, len(v.bytes))
	}
	return fmt.Errorf("access: At: %v at offset %d is misaligned: its address is %d past a multiple of %d",
		t, offset, (mem.Address(v.bytes)+uintptr(offset))%t.Size(), t.Size())
}

func (v View) freed() bool { return v.region != nil && v.region.freed.Load() }

func (v View) checkLive(call string) {
	if v.freed() {
		panic(fmt.Errorf("access: %s: memory used after Free", call))
	}
}
