package table

import (
	"encoding/binary"

	"github.com/farside/farside/internal/base/sys"
)

// An arena has each long key's length, as a uvarint, and bytes. They never change, so strings may point there.
type arena struct {
	chunks        [][]byte
	open          int // the chunk that is being filled
	size, garbage int // in bytes; the garbage is that of deleted keys
}

// A key's number is that of its chunk, and then so many bits of offset.
const offsetBits = 24

const smallestChunk, largestChunk = 4 << 10, 1 << offsetBits

func sizeInArena(key string) int {
	var length [binary.MaxVarintLen64]byte
	return binary.PutUvarint(length[:], uint64(len(key))) + len(key)
}

// keep copies a key, and returns its High.
func (a *arena) keep(key string) uint64 {
	size, i := sizeInArena(key), a.open
	if len(a.chunks) == 0 || cap(a.chunks[i])-len(a.chunks[i]) < size {
		i = a.addChunk(size)
	}
	high := Long | uint64(i)<<offsetBits | uint64(len(a.chunks[i]))
	a.chunks[i] = append(binary.AppendUvarint(a.chunks[i], uint64(len(key))), key...)
	a.size += size
	return high
}

// addChunk gives a large key a chunk of its own, so that little of any is left unused.
func (a *arena) addChunk(keySize int) (index int) {
	size := min(a.size/16/smallestChunk*smallestChunk+smallestChunk, largestChunk)
	if keySize > size/32 {
		size = keySize
	} else {
		a.open = len(a.chunks)
	}
	chunk := make([]byte, size)
	sys.PreferHugePages(chunk)
	a.chunks = append(a.chunks, chunk[:0])
	return len(a.chunks) - 1
}

func (a *arena) from(k Key) []byte { return a.chunks[k.High&Number>>offsetBits][k.High%largestChunk:] }

func (a *arena) bytes(k Key) []byte {
	b := a.from(k)
	length, width := binary.Uvarint(b)
	return b[width:][:length]
}
