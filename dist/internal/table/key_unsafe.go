package table

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A Key is the bytes of a short key, padded with zeros, with its length plus one in the top byte.
// For a long key the top byte is Long. Zero is no key.
type Key struct{ Low, High uint64 }

const (
	// ShortUpTo is the length of the longest short key.
	ShortUpTo = 15
	// TagShift is where the top byte of High starts.
	TagShift = 56
	// Long is the High of a long key, with a number below it.
	Long = 0x20 << TagShift
	// Number masks that number.
	Number = 1<<TagShift - 1

	memoryPage = 4096
)

// IsLong reports whether the key's bytes are elsewhere.
func (k Key) IsLong() bool { return k.High&Long != 0 }

// Len returns the length of a short key.
func (k Key) Len() int { return int(k.High>>TagShift) - 1 }

// Word returns the key for the low bytes of a word, of which the rest are zero.
func Word(w uint64, size int) Key { return Key{w, uint64(size+1) << TagShift} }

var masks = func() (masks [ShortUpTo + 1]Key) {
	for n := range masks {
		masks[n] = Key{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// IsLoadable reports whether s is short, and 16 bytes from its start are in one page.
func IsLoadable(s string) bool {
	return uint(len(s)-1) < ShortUpTo && uintptr(unsafe.Pointer(unsafe.StringData(s)))%memoryPage <= memoryPage-16
}

// Load returns the key of a string that IsLoadable. It reads past the end, as a branch on the length would often be mispredicted.
//
//go:norace
//go:nocheckptr
func Load(s string) Key {
	words, mask := (*Key)(unsafe.Pointer(unsafe.StringData(s))), &masks[len(s)&ShortUpTo]
	return Key{words.Low & mask.Low, words.High&mask.High | uint64(len(s)+1)<<TagShift}
}

// Short returns the key of up to ShortUpTo bytes.
func Short(s string) Key {
	if IsLoadable(s) {
		return Load(s)
	}
	var b [16]byte
	b[ShortUpTo] = byte(copy(b[:], s) + 1)
	return Key{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:])}
}

// A Seed picks a hash function.
type Seed [3]uint64

// Fixed is the same in every job.
var Fixed = Seed{0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0xd6e8feb86659fd93}

func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// Short hashes a short key.
func (s *Seed) Short(k Key) uint64 { return fold(fold(k.Low^s[0], k.High^s[1]), s[2]) }

// Long hashes a long key.
func (s *Seed) Long(key string) uint64 {
	b, h := unsafe.Slice(unsafe.StringData(key), len(key)), s[1]+uint64(len(key))
	last := b[len(b)-16:]
	for ; len(b) > 16; b = b[16:] {
		h = fold(binary.LittleEndian.Uint64(b)^s[0], binary.LittleEndian.Uint64(b[8:])^h) + h
	}
	return fold(fold(binary.LittleEndian.Uint64(last)^s[0], binary.LittleEndian.Uint64(last[8:])^h)+h, s[2])
}

// Any hashes a key of any length.
func (s *Seed) Any(key string) uint64 {
	if len(key) > ShortUpTo {
		return s.Long(key)
	}
	return s.Short(Short(key))
}

// Pick turns the high bits of a hash into a number below n.
func Pick(hash uint64, n int) int {
	i, _ := bits.Mul64(hash, uint64(n))
	return int(i)
}
