package network

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
)

// receive applies what has come from a peer, and sends the replies.
func (n *Network) receive(p *peer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state != linked {
		return
	}
	in := newBuffer()
	defer in.release()
	room := in.bytes[:cap(in.bytes)]
	for stream := room[:copy(room, p.partial)]; ; {
		if len(stream) == 0 || cap(stream) < headerSize+maxData {
			stream = room[:copy(room, stream)]
		}
		got, err := p.link.Receive(stream[len(stream):cap(stream)])
		if err != nil {
			p.lose(err)
			return
		}
		if got == 0 {
			p.partial = append(p.partial[:0], stream...)
			break
		}
		rest, err := p.applyAll(stream[:len(stream)+got])
		if err != nil {
			p.disconnect()
			n.fail("%s sent %v", n.describe(p.rank), err)
			return
		}
		if stream = rest; got < maxData/4 && len(stream) == 0 {
			p.flush() // probably the last, and the asker need not wait to have that confirmed
		}
	}
	p.flush()
}

// applyAll applies the whole records in a stream, and returns what follows them.
func (p *peer) applyAll(stream []byte) ([]byte, error) {
	for {
		h, data, rest, err := nextRecord(stream)
		if err != nil || h.kind == 0 {
			return rest, err
		}
		if err := p.apply(h, data); err != nil {
			return nil, err
		}
		stream = rest
	}
}

func (p *peer) apply(h header, data []byte) error {
	n := p.n
	switch h.kind {
	case kindPut, kindGet:
		return p.applyTransfer(h, data)
	case kindUpdate, kindFetch:
		return p.applyAtomic(h, data)
	case kindReply:
		return p.applyReply(data)
	case kindMessage:
		p.deliver(h.word, data)
	case kindState:
		if job.State(h.op) > job.Finalized {
			return fmt.Errorf("the unknown state %d", h.op)
		}
		p.announced.Store(uint32(h.op))
	case kindEnding:
		n.job.End(job.Ending{Rank: int(uint32(h.word)), Status: int(int32(h.word >> 32)), OnPurpose: h.op == 1})
	case kindUrge:
		if job.Urge(h.op) > job.Doomed {
			return fmt.Errorf("the unknown urge %d", h.op)
		}
		n.job.Urge(job.Urge(h.op))
	case kindInquiry:
		p.answerInquiry()
	}
	return nil
}

func (n *Network) own(at uint64, size int) ([]byte, error) {
	b, ok := n.pe.Own(heap.Ref(at), size)
	if !ok {
		return nil, fmt.Errorf("a record for %d bytes at %#x, outside symmetric memory", size, at)
	}
	return b, nil
}

func (p *peer) applyTransfer(h header, data []byte) (err error) {
	var memory []byte
	if h.length > 0 {
		if memory, err = p.n.own(h.word, h.length); err != nil {
			return err
		}
	}
	if h.kind == kindGet {
		atom.FullFence()                 // the reply vouches for every record before it
		if len(memory) <= mem.WordSize { // add could load it twice, or in parts
			var word [mem.WordSize]byte
			mem.Copy(word[:], memory)
			memory = word[:len(memory)]
		}
		p.add(header{kind: kindReply, length: h.length}, memory)
	} else {
		atom.StoreFence() // the link's order is what Fence relies on
		mem.Copy(memory, data)
	}
	return nil
}

func (p *peer) applyAtomic(h header, data []byte) error {
	if len(data) != atomicSize {
		return fmt.Errorf("an atomic with %d bytes of operands", len(data))
	}
	a := core.Atomic{Op: core.AtomicOp(h.op), Width: h.width, Operand: binary.LittleEndian.Uint64(data), Expected: binary.LittleEndian.Uint64(data[8:])}
	if !a.Valid() || h.word%uint64(a.Width) != 0 {
		return fmt.Errorf("the invalid atomic %d of width %d at %#x", h.op, h.width, h.word)
	}
	memory, err := p.n.own(h.word, int(a.Width))
	if err != nil {
		return err
	}
	if old := a.Apply(memory); h.kind == kindFetch {
		p.add(header{kind: kindReply, length: int(a.Width)}, mem.BytesOf(&old)[:a.Width])
	}
	return nil
}

func (p *peer) applyReply(data []byte) error {
	if p.oldest == len(p.awaited) || len(p.awaited[p.oldest]) != len(data) {
		return errors.New("a reply that nothing asked for")
	}
	mem.Copy(p.awaited[p.oldest], data)
	p.awaitedSize -= len(data) + replyCost
	p.awaited[p.oldest] = nil
	if p.oldest++; p.oldest*2 >= len(p.awaited) {
		left := copy(p.awaited, p.awaited[p.oldest:])
		clear(p.awaited[left:])
		p.awaited, p.oldest = p.awaited[:left], 0
	}
	p.answered.Add(1) // publishes the data; pairs with the load in awaitReply
	return nil
}
