package codec

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/borrow"
)

// Each value here is the address of a variable of the plan's type.

// A header is laid out like any slice.
type header struct {
	data     unsafe.Pointer
	len, cap int
}

// number returns what is encoded before the elements.
func (h *header) number() uint64 {
	if h.data == nil {
		return 0
	}
	return uint64(h.len) + 1
}

// contents returns the bytes of a string or slice, and the number that is encoded before them.
func (p *part) contents(value unsafe.Pointer) (number uint64, data []byte) {
	if p.kind == text {
		s := *(*string)(unsafe.Add(value, p.offset))
		return uint64(len(s)), unsafe.Slice(unsafe.StringData(s), len(s))
	}
	h := (*header)(unsafe.Add(value, p.offset))
	return h.number(), unsafe.Slice((*byte)(h.data), h.len*p.size)
}

// time hides a time from the compiler, which takes its methods to keep it. The strings of every message would then go to the heap.
func (p *part) time(value unsafe.Pointer) *time.Time {
	return &borrow.Hide(unsafe.Slice((*time.Time)(unsafe.Add(value, p.offset)), 1))[0]
}

// Size returns the length of a value's encoding.
func (p *Plan) Size(value unsafe.Pointer) int {
	size := p.Fixed
	for i := range p.parts {
		switch part := &p.parts[i]; {
		case part.kind == run:
		case part.kind <= slice:
			number, data := part.contents(value)
			size += sizeOfUvarint(number) + len(data)
		case part.kind == list:
			size += part.list.size((*header)(unsafe.Add(value, part.offset)))
		default:
			size += sizeOfTime(part.time(value))
		}
	}
	return size
}

func sizeOfUvarint(number uint64) int { return int(uint(bits.Len64(number|1)+6) / 7) }

// Append adds a value's encoding to b.
func (p *Plan) Append(b []byte, value unsafe.Pointer) []byte {
	for i := range p.parts {
		switch part := &p.parts[i]; {
		case part.kind == run && part.size == 8:
			b = binary.LittleEndian.AppendUint64(b, binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(value, part.offset))[:]))
		case part.kind == run:
			b = append(b, unsafe.Slice((*byte)(unsafe.Add(value, part.offset)), part.size)...)
		case part.kind <= slice:
			number, data := part.contents(value)
			b = append(binary.AppendUvarint(b, number), data...)
		case part.kind == list:
			// If this were a function of its own, the compiler would take b to escape.
			l, h := part.list, (*header)(unsafe.Add(value, part.offset))
			b = binary.AppendUvarint(b, h.number())
			if l.ofStrings {
				b = appendStrings(b, h.strings())
				continue
			}
			for j := range h.len {
				b = l.element.Append(b, l.at(h, j))
			}
		default:
			b = appendTime(b, part.time(value))
		}
	}
	return b
}

// A Decoder reads encoded values.
type Decoder struct {
	*Plan
	// Without OwnStrings, strings point into the encoding, which must then never change.
	// Without OwnSlices, small slices share blocks of memory, so that to keep one keeps its neighbours.
	OwnStrings, OwnSlices bool

	shared []uint64 // the rest of the latest block
	blocks []block  // the same for each kind of list
	zones  zones
}

// Slices up to largestShared bytes share blocks of sharedBlock.
const largestShared, sharedBlock = 1 << 10, 16 << 10

// Next decodes the value at the start of b, and returns the rest. It reports false if b does not hold a whole one.
func (d *Decoder) Next(b []byte, value unsafe.Pointer) (rest []byte, ok bool) {
	return d.next(d.Plan, b, value)
}

func (d *Decoder) next(p *Plan, b []byte, value unsafe.Pointer) (rest []byte, ok bool) {
	for i := range p.parts {
		part := &p.parts[i]
		field := unsafe.Add(value, part.offset)
		if part.kind == run {
			if len(b) < part.size {
				return nil, false
			}
			if part.size == 8 {
				*(*[8]byte)(field) = [8]byte(b)
			} else {
				copy(unsafe.Slice((*byte)(field), part.size), b)
			}
			b = b[part.size:]
			continue
		}
		if part.kind > slice {
			if part.kind == list {
				b, ok = d.nextList(part.list, b, (*header)(field))
			} else {
				b, ok = d.zones.nextTime(b, (*time.Time)(field))
			}
			if !ok {
				return nil, false
			}
			continue
		}
		if part.kind == text && !d.OwnStrings && len(b) > 0 {
			if n := int(b[0]); uint(n-1) < longestShort && n < len(b) { // the usual string
				*(*string)(field), b = unsafe.String(&b[1], n), b[1+n:]
				continue
			}
		}
		number, width := binary.Uvarint(b)
		count := number
		if part.kind == slice && number > 0 {
			count--
		}
		overflow, size := bits.Mul64(count, uint64(part.size))
		if width <= 0 || overflow != 0 || int(count) < 0 || size > uint64(len(b)-width) {
			return nil, false
		}
		data := b[width:][:size]
		b = b[width+len(data):]
		switch {
		case part.kind == slice && number == 0:
			*(*header)(field) = header{}
		case part.kind == slice:
			*(*header)(field) = header{d.place(data), int(count), int(count)}
		case d.OwnStrings || len(data) == 0:
			*(*string)(field) = string(data)
		default:
			*(*string)(field) = unsafe.String(&data[0], len(data))
		}
	}
	return b, true
}

// place returns a copy of a slice's elements, aligned for any type.
func (d *Decoder) place(data []byte) unsafe.Pointer {
	if len(data) > largestShared { // Go aligns a block of this size, and need not clear it first
		return unsafe.Pointer(unsafe.SliceData(bytes.Clone(data)))
	}
	var words []uint64
	if n := (len(data) + 7) / 8; d.OwnSlices || n == 0 {
		words = make([]uint64, n)
	} else {
		if len(d.shared) < n {
			d.shared = make([]uint64, sharedBlock/8)
		}
		words, d.shared = d.shared[:n], d.shared[n:]
	}
	start := unsafe.Pointer(unsafe.SliceData(words))
	copy(unsafe.Slice((*byte)(start), len(data)), data)
	return start
}

// Append adds the encoding of *v to b.
func Append[T any](p *Plan, b []byte, v *T) []byte { return p.Append(b, unsafe.Pointer(v)) }

// Size returns the length of the encoding of *v.
func Size[T any](p *Plan, v *T) int { return p.Size(unsafe.Pointer(v)) }

// Next decodes into *v. See Decoder.Next.
func Next[T any](d *Decoder, b []byte, v *T) (rest []byte, ok bool) {
	return d.next(d.Plan, b, unsafe.Pointer(v))
}
