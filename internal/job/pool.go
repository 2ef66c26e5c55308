package job

import (
	"math/bits"
	"sync/atomic"

	"github.com/farside/farside/internal/mem"
)

// The pool hands out pieces of the control file, for teams and their buffers.
// Any PE may take or return a piece without the others' help, and none holds
// a lock meanwhile, except to look up a name. The file is mapped in chunks that double in size, each
// when a process first needs it.
const (
	firstChunkBits = 25
	maxChunks      = 22
	minPieceBits   = 8
	pieceClasses   = 40

	// discardFrom is the least size of a piece whose pages go back to the system.
	discardFrom = 64 << 10
	// A free list's head holds a place in its low bits, and above it a count
	// of changes, so that a stale compare-and-swap fails.
	headPlaceBits = 40
)

// A Place is an offset in the control file. Zero is no place.
type Place uint64

type poolHeader struct {
	top   atomic.Uint64 // start of the bytes never handed out
	free  [pieceClasses]atomic.Uint64
	names [nameBuckets]nameList
}

func chunkOf(p Place) int { return bits.Len64(uint64(p) >> firstChunkBits) }

func chunkStart(index int) Place {
	if index == 0 {
		return 0
	}
	return 1 << (firstChunkBits + index - 1)
}

func (j *Job) chunk(index int) ([]byte, error) {
	if chunk := j.chunks[index].Load(); chunk != nil {
		return *chunk, nil
	}
	j.mapping.Lock()
	defer j.mapping.Unlock()
	if chunk := j.chunks[index].Load(); chunk != nil {
		return *chunk, nil
	}
	start := chunkStart(index)
	chunk, err := j.control.Map(int(start), int(chunkStart(index+1)-start), mem.PageSize)
	if err != nil {
		return nil, err
	}
	j.chunks[index].Store(&chunk)
	return chunk, nil
}

// Bytes returns the n bytes at p, which lie within one piece.
func (j *Job) Bytes(p Place, n int) ([]byte, error) {
	index := chunkOf(p)
	chunk, err := j.chunk(index)
	if err != nil {
		return nil, err
	}
	return chunk[p-chunkStart(index):][:n:n], nil
}

func classOf(size int) int { return max(bits.Len(uint(size-1)), minPieceBits) }

// Take returns a zeroed piece of size bytes, aligned to 256.
func (j *Job) Take(size int) (Place, []byte, error) {
	class := classOf(size)
	list := &j.header.pool.free[class]
	for {
		head := list.Load()
		p := Place(head&(1<<headPlaceBits-1)) << minPieceBits
		if p == 0 {
			p, err := j.takeFresh(1 << class)
			if err != nil {
				return 0, nil, err
			}
			piece, err := j.Bytes(p, size)
			return p, piece, err
		}
		piece, err := j.Bytes(p, 1<<class)
		if err != nil {
			return 0, nil, err
		}
		link := mem.As[atomic.Uint64](piece)
		if list.CompareAndSwap(head, nextHead(head, Place(link.Load()))) {
			link.Store(0)
			return p, piece[:size], nil
		}
	}
}

func nextHead(head uint64, p Place) uint64 {
	return (head>>headPlaceBits+1)<<headPlaceBits | uint64(p>>minPieceBits)
}

// takeFresh grows the file by no more than it must, as its size may be limited.
func (j *Job) takeFresh(size Place) (Place, error) {
	top := &j.header.pool.top
	for {
		old := top.Load()
		align := min(size, discardFrom)
		p := (Place(old) + align - 1) &^ (align - 1)
		for chunkOf(p) != chunkOf(p+size-1) {
			p = chunkStart(chunkOf(p) + 1)
		}
		if err := j.control.Grow(int(p + size)); err != nil {
			return 0, err
		}
		if top.CompareAndSwap(old, uint64(p+size)) {
			return p, nil
		}
	}
}

// Return gives back a piece that no PE uses any more.
func (j *Job) Return(p Place, piece []byte) {
	if len(piece) < discardFrom || j.control.Discard(int(p), len(piece)) != nil {
		clear(piece)
	}
	list := &j.header.pool.free[classOf(len(piece))]
	for {
		head := list.Load()
		mem.As[atomic.Uint64](piece).Store(head & (1<<headPlaceBits - 1) << minPieceBits)
		if list.CompareAndSwap(head, nextHead(head, p)) {
			return
		}
	}
}
