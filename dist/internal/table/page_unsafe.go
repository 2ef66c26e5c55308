package table

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/farside/farside/internal/base/sys"
)

const (
	pageSlots = 1 << 10
	cacheLine = 64
	// A search looks at so many tags at once.
	window = 8
	// A key of a fixed size up to widestKey lies in its slot, and so does a value up to widestValue.
	// Larger ones lie elsewhere, so that empty slots waste little.
	widestKey, widestValue = 64, 64
)

// A tag tells a slot's state. A live one has seven bits of the key's hash too.
const (
	empty = iota
	tombstone
	pastTheEnd
	live = 0x80
)

// A page starts with a tag for each of its slots, which follow in the same allocation.
type page struct{ tags [pageSlots + cacheLine]byte }

const eachByte = 0x0101010101010101

// tagsFrom returns a window of tags.
func (p *page) tagsFrom(i uint) uint64 { return binary.LittleEndian.Uint64(p.tags[i%pageSlots:]) }

// zeros marks the bytes that are zero. It may also mark a 1 that follows a zero.
func zeros(tags uint64) uint64 { return (tags - eachByte) &^ tags & (live * eachByte) }

// first returns the place of the first marked byte.
func first(marks uint64) uint { return uint(bits.TrailingZeros64(marks)) / 8 }

func (p *page) reset() {
	clear(p.tags[:pageSlots])
	binary.LittleEndian.PutUint64(p.tags[pageSlots:], pastTheEnd*eachByte)
}

// A layout describes a table's slots. Each is a key and a value, with no more padding than in a struct.
type layout struct {
	pages           reflect.Type // a slice of them, which tells the collector where values have pointers
	stride, valueAt uintptr
	width           int  // of the key
	mask            Key  // the bits of a Key that the slot has
	isWide          bool // keys are long, and lie in their slots
}

func layoutOf(keySize int, value reflect.Type) layout {
	l := layout{width: keySize}
	switch {
	case keySize == AnySize || keySize > widestKey:
		l.width, l.mask = int(unsafe.Sizeof(Key{})), Key{^uint64(0), ^uint64(0)}
	case keySize > ShortUpTo:
		l.isWide = true
	default:
		l.mask = masks[keySize]
	}
	if value.Size() > widestValue {
		value = reflect.PointerTo(value)
	}
	slot := reflect.ArrayOf(l.width, reflect.TypeFor[byte]())
	if value.Size() > 0 {
		slot = reflect.StructOf([]reflect.StructField{{Name: "Key", Type: slot}, {Name: "Value", Type: value}})
		l.valueAt = slot.Field(1).Offset
	}
	l.stride, l.pages = slot.Size(), reflect.SliceOf(reflect.StructOf([]reflect.StructField{
		{Name: "Tags", Type: reflect.TypeFor[page]()},
		{Name: "Slots", Type: reflect.ArrayOf(pageSlots, slot)},
		{Name: "Rim", Type: reflect.TypeFor[[cacheLine]byte]()}, // for the loads that go past a slot
	}))
	return l
}

// addPages allocates n pages in one piece, in which the kernel can use huge pages. A miss in the TLB would cost as much as the one in the cache.
func (l *layout) addPages(pages []*page, n int) []*page {
	start, size := reflect.MakeSlice(l.pages, n, n).UnsafePointer(), int(l.pages.Elem().Size())
	sys.PreferHugePages(unsafe.Slice((*byte)(start), n*size))
	for i := n - 1; i >= 0; i-- {
		pages = append(pages, (*page)(unsafe.Add(start, i*size)))
	}
	return pages
}

// A slot points to a key, which need not be aligned, and its value.
type slot = unsafe.Pointer

func (l *layout) slot(p *page, i uint) slot {
	return unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p)+uintptr(i%pageSlots)*l.stride)
}

// touch loads a slot's cache line, where most searches end. The load is atomic so that the compiler keeps it.
func touch(s slot) { atomic.LoadUint32((*uint32)(unsafe.Pointer(uintptr(s) &^ 3))) }

// key is for a key that is not wide.
func (l *layout) key(s slot) Key {
	b := (*[16]byte)(s)
	return Key{binary.LittleEndian.Uint64(b[:]) & l.mask.Low, binary.LittleEndian.Uint64(b[8:]) & l.mask.High}
}

func (l *layout) keyBytes(s slot) []byte { return unsafe.Slice((*byte)(s), l.width) }

func (l *layout) setKey(s slot, k Key) {
	switch l.width {
	case 16:
		binary.LittleEndian.PutUint64((*[16]byte)(s)[8:], k.High)
		fallthrough
	case 8:
		binary.LittleEndian.PutUint64((*[8]byte)(s)[:], k.Low)
	case 4:
		binary.LittleEndian.PutUint32((*[4]byte)(s)[:], uint32(k.Low))
	default:
		copy(l.keyBytes(s), (*[16]byte)(unsafe.Pointer(&k))[:])
	}
}

func (l *layout) copyKey(to, from slot) {
	switch l.width {
	case 16:
		*(*[16]byte)(to) = *(*[16]byte)(from)
	case 8:
		*(*[8]byte)(to) = *(*[8]byte)(from)
	default:
		copy(l.keyBytes(to), l.keyBytes(from))
	}
}

// value returns where a live slot's value lies.
func (t *Table[V]) value(s slot) *V {
	if unsafe.Sizeof(*new(V)) > widestValue {
		return *(**V)(unsafe.Add(s, t.valueAt))
	}
	return (*V)(unsafe.Add(s, t.valueAt))
}

// newValue is value for a slot that was not live.
func (t *Table[V]) newValue(s slot) *V {
	if unsafe.Sizeof(*new(V)) > widestValue {
		*(**V)(unsafe.Add(s, t.valueAt)) = new(V)
	}
	return t.value(s)
}

// clearValue lets the collector have what a slot's value points to.
func (t *Table[V]) clearValue(s slot) {
	if unsafe.Sizeof(*new(V)) > widestValue {
		*(**V)(unsafe.Add(s, t.valueAt)) = nil
	} else {
		*(*V)(unsafe.Add(s, t.valueAt)) = *new(V)
	}
}

func (t *Table[V]) copyValue(to, from slot) {
	if unsafe.Sizeof(*new(V)) > widestValue {
		*(**V)(unsafe.Add(to, t.valueAt)) = *(**V)(unsafe.Add(from, t.valueAt))
	} else {
		*(*V)(unsafe.Add(to, t.valueAt)) = *(*V)(unsafe.Add(from, t.valueAt))
	}
}
