package network

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
)

// receive applies what has come, sends the replies, and reports whether there was anything. It needs the peer's lock.
func (p *peer) receive() (traffic bool) {
	for p.state == linked {
		records, err := p.channel.Receive()
		if err != nil {
			p.lose(err)
			return true
		}
		if records == nil {
			break
		}
		traffic = true
		if err := p.applyAll(records); err != nil {
			p.disconnect()
			p.n.fail("%s sent %v", p.n.describe(p.rank), err)
		}
		if p.owesReplies {
			p.flush()
			atom.StoreRelease32(&p.n.wasAsked, 1)
		}
		p.ringTouched()
	}
	return traffic
}

func (p *peer) applyAll(records []byte) error {
	for len(records) > 0 {
		r, size, err := nextRecord(records)
		if err == nil {
			err = p.apply(r)
		}
		if err != nil {
			return err
		}
		records = applyWords(p.part, records[size:])
	}
	return nil
}

// applyWords applies the records that streams are mostly made of, for as long as they are for one part. It returns what follows them.
func applyWords(part heap.Part, stream []byte) []byte {
	const addWord, size = outbox.FirstAtomic + byte(core.AtomicAdd)<<outbox.OpShift + 3, outbox.HeaderSize + 8
	words, done := mem.View[uint64](part.Bytes, len(part.Bytes)/8), 0
	for ; len(stream)-done >= size; done += size {
		r := (*[size]byte)(stream[done:])
		offset, word := binary.LittleEndian.Uint64(r[:])>>outbox.PlaceShift-uint64(part.Start), binary.LittleEndian.Uint64(r[outbox.HeaderSize:])
		switch i := offset / 8; {
		case offset%8 != 0 || i >= uint64(len(words)):
			return stream[done:]
		case r[0] == outbox.PutWord:
			atom.StoreFence()
			words[i] = word
		case r[0] == addWord:
			atom.Add(&words[i], word)
		default:
			return stream[done:]
		}
	}
	return stream[done:]
}

func (p *peer) apply(r record) error {
	n := p.n
	switch r.code {
	case outbox.PutWord, outbox.Put:
		memory, err := p.memoryAt(r.place, len(r.data))
		atom.StoreFence() // the link's order is what Fence relies on
		mem.Copy(memory, r.data)
		return err
	case outbox.Get:
		memory, err := p.memoryAt(r.place, r.length)
		p.reply(memory)
		return err
	case codeReply:
		return p.land(r.data)
	case codeMessage, codeStatus:
		near := n.hosts[n.ownHost]
		if r.place >= uint64(len(near)) {
			return fmt.Errorf("a record for PE %d of a host that has %d", r.place, len(near))
		}
		if r.code == codeMessage {
			return n.deliver(p.rank, int(near[r.place]), r.data)
		}
		p.reply([]byte{byte(n.job.State(int(near[r.place])))})
	case codeState:
		if r.place > uint64(job.Finalized) {
			return fmt.Errorf("the unknown state %d", r.place)
		}
		p.announced.Store(uint32(r.place))
	case codeEnding:
		n.job.End(decodeEnding(r.place))
	case codeKey:
		p.answerKeyRequest(r)
	case codeInquiry:
		p.answerInquiry()
	default:
		return p.applyAtomic(r)
	}
	return nil
}

// memoryAt returns so many bytes at a place, which must all be one PE's.
func (p *peer) memoryAt(place uint64, size int) ([]byte, error) {
	if place-uint64(p.part.Start) >= uint64(len(p.part.Bytes)) {
		if p.part = p.n.pe.Heap().PartAt(heap.Place(place)); p.part.Bytes != nil {
			p.touched[p.part.Rank/64] |= 1 << (p.part.Rank % 64)
		}
	}
	offset := place - uint64(p.part.Start)
	if offset >= uint64(len(p.part.Bytes)) || uint64(size) > uint64(len(p.part.Bytes))-offset {
		return nil, fmt.Errorf("a record for %d bytes at %#x, outside the symmetric memory of this host's PEs", size, place)
	}
	return p.part.Bytes[offset:][:size], nil
}

// ringTouched wakes the PEs whose memory may have changed.
func (p *peer) ringTouched() {
	if p.part.Bytes == nil {
		return
	}
	p.part = heap.Part{} // it may be unmapped before the next records come
	atom.StoreRelease32(&p.n.wasGiven, 1)
	atom.FullFence()
	for i, set := range p.touched {
		for p.touched[i] = 0; set != 0; set &= set - 1 {
			p.n.job.PEInfo(int(p.n.hosts[p.n.ownHost][64*i+bits.TrailingZeros64(set)])).Ring()
		}
	}
}

func (p *peer) applyAtomic(r record) error {
	width := outbox.WidthOf(r.code)
	a := core.Atomic{Op: core.AtomicOp(outbox.OpOf(r.code)), Width: uint8(width)}
	mem.Copy(mem.BytesOf(&a.Operand), r.data[:width])
	mem.Copy(mem.BytesOf(&a.Expected), r.data[width:])
	if !a.Valid() || r.place&uint64(width-1) != 0 {
		return fmt.Errorf("the invalid atomic %d of width %d at %#x", a.Op, width, r.place)
	}
	memory, err := p.memoryAt(r.place, width)
	if err != nil {
		return err
	}
	old := a.Apply(memory)
	if r.code&outbox.Fetches != 0 {
		p.reply(mem.BytesOf(&old)[:width])
	}
	return nil
}

// reply adds a result to the batch, in the same record as the one before if it can.
func (p *peer) reply(result []byte) {
	b := p.room()
	if !p.owesReplies || len(*b) != p.replyEnd || p.replyEnd-p.replyStart+len(result) > maxData {
		*b = outbox.AppendSized(*b, codeReply, 0, 0)
		p.owesReplies, p.replyStart = true, len(*b)
	}
	*b = mem.Append(*b, result) // which loads a word in one piece
	p.replyEnd = len(*b)
	binary.LittleEndian.PutUint16((*b)[p.replyStart-outbox.LengthSize:], uint16(p.replyEnd-p.replyStart))
	p.flushIfFull()
}

// land passes the results in a reply on to those who asked.
func (p *peer) land(results []byte) error {
	first := p.oldest
	for ; len(results) > 0; p.oldest++ {
		if p.oldest == len(p.awaited) || len(p.awaited[p.oldest].Bytes()) > len(results) {
			return errors.New("a reply that nothing asked for")
		}
		dst := p.awaited[p.oldest].Bytes()
		mem.Copy(dst, results)
		results, p.awaitedSize = results[len(dst):], p.awaitedSize-len(dst)-replyCost
	}
	clear(p.awaited[first:p.oldest])
	p.answered.Add(uint64(p.oldest - first)) // publishes the data; pairs with the load in awaitReply
	if p.oldest*2 >= len(p.awaited) {
		left := copy(p.awaited, p.awaited[p.oldest:])
		clear(p.awaited[left:])
		p.awaited, p.oldest = p.awaited[:left], 0
	}
	return nil
}
