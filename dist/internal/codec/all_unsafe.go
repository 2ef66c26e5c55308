package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// longestShort is the most that one byte of a varint can say.
const longestShort = 0x7f

// isString reports whether the type, which has that size, is no more than a string. It then needs no walk through the plan.
func (p *Plan) isString(size uintptr) bool {
	return len(p.parts) == 1 && p.parts[0].kind == text && size == unsafe.Sizeof("")
}

// asStrings views s as strings, if its elements are no more than that.
func asStrings[T any](p *Plan, s []T) (texts []string, ok bool) {
	if !p.isString(unsafe.Sizeof(s[0])) {
		return nil, false
	}
	return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(s))), len(s)), true
}

// AppendAll adds the encoding of each element of s to b.
func AppendAll[T any](p *Plan, b []byte, s []T) []byte {
	if texts, ok := asStrings(p, s); ok {
		return appendStrings(slices.Grow(b, sizeOfStrings(texts)), texts)
	}
	size := 0
	for i := range s {
		size += Size(p, &s[i])
	}
	b = slices.Grow(b, size)
	for i := range s {
		b = Append(p, b, &s[i])
	}
	return b
}

func sizeOfStrings(texts []string) int {
	size := len(texts)
	for _, s := range texts {
		size += len(s)
		if len(s) > longestShort {
			size += (bits.Len(uint(len(s))) - 1) / 7
		}
	}
	return size
}

func appendStrings(b []byte, texts []string) []byte {
	for _, s := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(s))), s...)
	}
	return b
}

// DecodeAll undoes AppendAll, and returns how many elements of dst it could fill. Their strings point into encoded.
func DecodeAll[T any](p *Plan, dst []T, encoded []byte) int {
	decoder := Decoder{Plan: p, OwnSlices: true}
	filled, _ := decoder.fill(p, unsafe.Pointer(unsafe.SliceData(dst)), len(dst), unsafe.Sizeof(dst[0]), encoded)
	return filled
}

// fill decodes up to n values that lie a stride apart.
func (d *Decoder) fill(p *Plan, start unsafe.Pointer, n int, stride uintptr, b []byte) (filled int, rest []byte) {
	areStrings := !d.OwnStrings && p.isString(stride)
	for i := 0; ; i++ {
		if areStrings {
			i, b = decodeShortStrings(unsafe.Slice((*string)(start), n), i, b)
		}
		ok := i < n
		if ok {
			b, ok = d.next(p, b, unsafe.Add(start, uintptr(i)*stride))
		}
		if !ok {
			return i, b
		}
	}
}

// decodeShortStrings fills texts from index i on, up to the first string that is empty, long or cut short.
func decodeShortStrings(texts []string, i int, encoded []byte) (next int, rest []byte) {
	at := 0
	for ; i < len(texts) && at < len(encoded); i++ {
		n := int(encoded[at])
		if n == 0 || n > longestShort || at+n >= len(encoded) {
			break
		}
		texts[i], at = unsafe.String(&encoded[at+1], n), at+1+n
	}
	return i, encoded[at:]
}
