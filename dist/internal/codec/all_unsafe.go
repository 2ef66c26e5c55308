package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// longestShort is the most that one byte of a varint can say.
const longestShort = 0x7f

// asStrings views s as strings, if its elements are no more than that. They then need no walk through the plan.
func asStrings[T any](p *Plan, s []T) (texts []string, ok bool) {
	if len(p.parts) != 1 || p.parts[0].kind != text || unsafe.Sizeof(s[0]) != unsafe.Sizeof("") {
		return nil, false
	}
	return unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(s))), len(s)), true
}

// AppendAll adds the encoding of each element of s to b.
func AppendAll[T any](p *Plan, b []byte, s []T) []byte {
	if texts, ok := asStrings(p, s); ok {
		return appendStrings(b, texts)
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

func appendStrings(b []byte, texts []string) []byte {
	size := len(texts)
	for _, s := range texts {
		size += len(s)
		if len(s) > longestShort {
			size += (bits.Len(uint(len(s))) - 1) / 7
		}
	}
	encoded, at := slices.Grow(b, size)[:len(b)+size], len(b)
	for _, s := range texts {
		at += binary.PutUvarint(encoded[at:], uint64(len(s)))
		at += copy(encoded[at:], s)
	}
	return encoded
}

// DecodeAll undoes AppendAll, and returns how many elements of dst it could fill. Their strings point into encoded.
func DecodeAll[T any](p *Plan, dst []T, encoded []byte) int {
	decoder := Decoder{Plan: p, OwnSlices: true}
	texts, _ := asStrings(p, dst)
	for i := 0; ; i++ {
		if texts != nil {
			i, encoded = decodeShortStrings(texts, i, encoded)
		}
		ok := i < len(dst)
		if ok {
			encoded, ok = Next(&decoder, encoded, &dst[i])
		}
		if !ok {
			return i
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
