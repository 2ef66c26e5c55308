package network

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/transport/carrier"
)

// A transfer needs a key to the target's memory. Each key is for one chunk of one PE's copy of a block. A PE asks its
// gateway for it when it first needs it, and uses records until it has come. Keys end with their block. Only
// after that can the block's pages go back to the system, where a key would lead to pages that are no longer the heap's.

const (
	chunkSize = 1 << 20
	// To expose a chunk takes as long as tens of round trips, which scattered small gets may never win back. So they ask for fewer keys.
	maxKeys, maxKeysForSmallGets = 1 << 16, 1 << 10
	// The reply to a request for a key has its length in one byte, which is zero for a refusal, and then the key.
	keyReplySize = 1 << 8
	// The request has the chunk's first byte as a heap.Ref. Its data is the block's serial, and the local rank of the chunk's PE.
	keyRequestSize = 8
)

type keys struct {
	keying      carrier.Mutex // comes after any peer's lock
	blocks      []*block      // by their start
	serial      uint32
	chunksAsked int // in them all
}

type block struct {
	start   heap.Ref
	size    int
	serial  uint32 // the same on every PE; it tells a block from an earlier one that a slower gateway still has in its place
	far     map[chunk]*farChunk
	exposed map[chunk]exposure
}

type chunk struct{ rank, index int32 }

type farChunk struct {
	window carrier.Window // or nil
	reply  *[keyReplySize]byte
	number uint64 // of that reply, while it is awaited
	uses   uint
}

type exposure struct {
	key      []byte
	withdraw func()
}

// A piece is the part of a put or a get that lies in one chunk.
type piece struct {
	window carrier.Window
	offset int
	local  []byte
}

// search returns the index of the last block that starts at or before a place, or -1.
func (k *keys) search(at heap.Ref) int {
	i, found := slices.BinarySearchFunc(k.blocks, at, func(b *block, at heap.Ref) int { return cmp.Compare(b.start, at) })
	if found {
		return i
	}
	return i - 1
}

// blockOf returns nil unless one block has all the bytes.
func (k *keys) blockOf(at heap.Ref, size int) *block {
	if i := k.search(at); i >= 0 && int(at-k.blocks[i].start)+size <= k.blocks[i].size {
		return k.blocks[i]
	}
	return nil
}

// BlockBegins implements core.Network.
func (n *Network) BlockBegins(start heap.Ref, size int) {
	if !n.InClear {
		return
	}
	n.keying.Lock()
	defer n.keying.Unlock()
	n.serial++
	n.blocks = slices.Insert(n.blocks, n.search(start)+1, &block{start: start, size: size, serial: n.serial})
}

// BlockEnds implements core.Network.
func (n *Network) BlockEnds(start heap.Ref) {
	if !n.InClear {
		return
	}
	n.keying.Lock()
	defer n.keying.Unlock()
	i := n.search(start)
	for _, c := range n.blocks[i].far {
		if c.window != nil {
			c.window.Close()
		}
	}
	for _, e := range n.blocks[i].exposed {
		e.withdraw()
	}
	n.chunksAsked -= len(n.blocks[i].far)
	n.blocks = slices.Delete(n.blocks, i, i+1)
}

// cut appends the pieces of a put or a get. If a key is missing, it returns none, and may ask for that. It needs the peer's lock.
func (p *peer) cut(pieces []piece, at core.Target, local []byte) []piece {
	n, most := p.n, maxKeys
	if len(local) < leastPut {
		most = maxKeysForSmallGets
	}
	n.keying.Lock()
	defer n.keying.Unlock()
	b := n.blockOf(at.At, len(local))
	if b == nil {
		return nil
	}
	hasAll := true
	for offset := int(at.At - b.start); len(local) > 0; {
		window := p.windowOn(b, chunk{int32(at.Rank), int32(offset / chunkSize)}, most)
		size := min(len(local), chunkSize-offset%chunkSize)
		pieces, hasAll = append(pieces, piece{window, offset % chunkSize, local[:size]}), hasAll && window != nil
		offset, local = offset+size, local[size:]
	}
	if !hasAll {
		return nil
	}
	return pieces
}

// windowOn returns nil until the key has come. After a refusal it asks again, ever less often.
func (p *peer) windowOn(b *block, which chunk, most int) carrier.Window {
	c := b.far[which]
	if c == nil {
		if p.n.chunksAsked >= most {
			return nil
		}
		if b.far == nil {
			b.far = map[chunk]*farChunk{}
		}
		c = new(farChunk)
		b.far[which] = c
		p.n.chunksAsked++
	}
	if c.reply != nil && p.answered.Load() >= c.number {
		if key := c.reply[1:][:c.reply[0]]; len(key) > 0 {
			c.window = p.oneSided().Import(key)
		}
		c.reply = nil
	}
	if c.window != nil || c.reply != nil || !p.hasRoom() {
		return c.window
	}
	c.uses++
	if c.uses&(c.uses-1) == 0 {
		batch := p.room()
		*batch = outbox.AppendHeader(*batch, codeKey, uint64(b.start)+uint64(which.index)*chunkSize)
		*batch = binary.LittleEndian.AppendUint64(*batch, uint64(b.serial)|uint64(p.n.localRankOf(int(which.rank)))<<32)
		c.reply = new([keyReplySize]byte)
		c.number = p.expect(c.reply[:])
	}
	return nil
}

// answerKeyRequest needs the peer's lock.
func (p *peer) answerKeyRequest(r record) {
	var reply [keyReplySize]byte
	if key := p.keyTo(heap.Ref(r.place), binary.LittleEndian.Uint32(r.data), binary.LittleEndian.Uint32(r.data[4:])); len(key) < keyReplySize {
		reply[0] = byte(copy(reply[1:], key))
	}
	p.reply(reply[:])
}

// keyTo returns nil for a chunk that cannot be exposed, or that this PE does not know yet.
func (p *peer) keyTo(start heap.Ref, serial, localRank uint32) []byte {
	n := p.n
	n.keying.Lock()
	defer n.keying.Unlock()
	b := n.blockOf(start, 1)
	if p.oneSided() == nil || b == nil || b.serial != serial || (start-b.start)%chunkSize != 0 || int(localRank) >= len(n.hosts[n.ownHost]) {
		return nil
	}
	offset := int(start - b.start)
	which := chunk{int32(localRank), int32(offset / chunkSize)}
	if e, known := b.exposed[which]; known {
		return e.key
	}
	key, withdraw := p.oneSided().Expose(n.pe.Heap().Resolve(int(localRank), start, min(chunkSize, b.size-offset)))
	if key == nil {
		return nil
	}
	if b.exposed == nil {
		b.exposed = map[chunk]exposure{}
	}
	b.exposed[which] = exposure{key, withdraw}
	return key
}
