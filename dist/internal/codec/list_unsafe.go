package codec

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// A listPlan is for a slice whose elements are not plain.
type listPlan struct {
	slice     reflect.Type
	element   *Plan
	stride    uintptr
	least     int // at most the size of an element's encoding, and never zero
	ofStrings bool
}

func newListPlan(slice reflect.Type, element *Plan) *listPlan {
	l := &listPlan{slice: slice, element: element, stride: slice.Elem().Size(), least: element.Fixed}
	l.ofStrings = element.isString(l.stride)
	for _, p := range element.parts {
		if p.kind != run {
			l.least++
		}
	}
	return l
}

func (h *header) strings() []string { return unsafe.Slice((*string)(h.data), h.len) }

func (l *listPlan) at(h *header, i int) unsafe.Pointer {
	return unsafe.Add(h.data, uintptr(i)*l.stride)
}

func (l *listPlan) size(h *header) int {
	size := sizeOfUvarint(h.number())
	if l.ofStrings {
		return size + sizeOfStrings(h.strings())
	}
	for i := range h.len {
		size += l.element.Size(l.at(h, i))
	}
	return size
}

func (d *Decoder) nextList(l *listPlan, b []byte, h *header) (rest []byte, ok bool) {
	number, width := binary.Uvarint(b)
	if width <= 0 {
		return nil, false
	}
	b = b[width:]
	if number == 0 {
		*h = header{}
		return b, true
	}
	if number-1 > uint64(len(b)) || int(number-1)*l.least > len(b) {
		return nil, false
	}
	n := int(number - 1)
	start := d.makeList(l, n, len(b))
	*h = header{start, n, n}
	filled, b := d.fill(l.element, start, n, l.stride, b)
	return b, filled == n
}

// A block has the elements that one kind of list has yet to hand out. They hold pointers, so the collector must know their type.
type block struct {
	plan      *listPlan
	start     unsafe.Pointer
	used, len int
}

// makeList returns n zero elements. So many bytes are left to decode.
func (d *Decoder) makeList(l *listPlan, n, left int) unsafe.Pointer {
	if d.OwnSlices || n == 0 || uintptr(n)*l.stride > largestShared {
		return l.make(n)
	}
	i := 0
	for i < len(d.blocks) && d.blocks[i].plan != l {
		i++
	}
	if i == len(d.blocks) {
		d.blocks = append(d.blocks, block{plan: l})
	}
	b := &d.blocks[i]
	if b.len-b.used < n {
		b.used, b.len = 0, min((sharedBlock-mallocHeader)/int(l.stride), left/l.least)
		b.start = l.make(b.len)
	}
	b.used += n
	return unsafe.Add(b.start, uintptr(b.used-n)*l.stride)
}

// mallocHeader is what Go adds to a block with pointers.
const mallocHeader = 8

func (l *listPlan) make(n int) unsafe.Pointer {
	if l.ofStrings {
		return unsafe.Pointer(unsafe.SliceData(make([]string, n)))
	}
	return reflect.MakeSlice(l.slice, n, n).UnsafePointer()
}

// EndBatch keeps later lists from sharing a block with earlier ones. To keep one would otherwise keep the strings of many batches.
func (d *Decoder) EndBatch() {
	clear(d.blocks)
	d.blocks = d.blocks[:0]
}
