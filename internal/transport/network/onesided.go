package network

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// await blocks until ready, which only traffic from p can bring about.
func (p *peer) await(call string, hasAttended bool, ready func() bool) {
	c := wait.Call{Name: call, Kind: wait.Transfer, HasAttended: hasAttended}
	// It has no context to fail with.
	_ = p.n.pe.Waiter().Until(&c, ready, func() (string, job.Meeting) { return "", job.Meeting{} }, func(time.Duration) string {
		if p.hasExited() && !ready() {
			return fmt.Sprintf("PE %d exited", p.rank)
		}
		return ""
	})
}

// hasExited also waits for the link to end, as the peer's last bytes may be on their way.
func (p *peer) hasExited() bool { return p.n.job.Exited(p.rank) && !p.stateIs(linked) }

// lockWithRoom takes the peer's lock, once it may be sent another record. That then follows all that bindings have posted.
func (p *peer) lockWithRoom(call string) {
	p.awaitEarlierTransfers(call)
	for p.mu.Lock(); ; p.mu.Lock() {
		p.emptyOutbox()
		if p.hasRoom() {
			return
		}
		p.flush()
		p.mu.Unlock()
		p.await(call, false, func() bool {
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.hasRoom()
		})
	}
}

func (p *peer) awaitReply(call string, number uint64) {
	if p.answered.Load() < number {
		p.await(call, true, func() bool { return p.answered.Load() >= number })
	}
}

// wrote follows each record with no reply, and lets go of the peer's lock. The last of a call has the pacer decide when they leave.
func (p *peer) wrote(isLast bool) {
	p.unconfirmedWrites = true
	p.markUnquiet()
	switch {
	case !isLast:
		p.flushIfFull()
	case p.n.goesAtOnce():
		p.flush()
		p.n.sent()
	default:
		p.gather()
	}
	p.mu.Unlock()
}

// Put implements core.Transport.
func (n *Network) Put(call string, to core.Target, src []byte, c core.Completion) {
	if n.pe.Near(to.Rank) {
		n.local.Put(call, to, borrow.Hide(src), c)
	} else {
		n.putFar(call, to, src, c, true)
	}
}

func (n *Network) putFar(call string, to core.Target, src []byte, c core.Completion, isLast bool) {
	p := n.gatewayTo(to.Rank)
	if len(src) < leastPut || borrow.IsOnStack(src) || !p.tryTransfer(call, to, borrow.Keep(src), true, c) {
		p.put(call, n.placeOf(to), src, isLast)
	}
}

func (p *peer) put(call string, place uint64, src []byte, isLast bool) {
	for len(src) > 0 {
		part := src[:min(len(src), maxData)]
		p.lockWithRoom(call)
		b := p.room()
		if len(part) < mem.LargeCopy {
			*b = outbox.AppendPut(*b, place, part)
		} else {
			*b = mem.Append(outbox.AppendSized(*b, outbox.Put, place, len(part)), part)
		}
		place, src = place+uint64(len(part)), src[len(part):]
		p.wrote(isLast && len(src) == 0)
	}
}

// PutSignal implements core.Transport. Links keep their order by themselves.
func (n *Network) PutSignal(call string, to core.Target, src []byte, c core.Completion, s core.Signal) {
	if n.pe.Near(to.Rank) {
		n.local.PutSignal(call, to, borrow.Hide(src), c, s)
		return
	}
	n.putFar(call, to, src, c, false)
	n.Atomic(call, s.Beside(to), s.Update, nil, core.Blocking)
}

// PutStrided implements core.Transport.
func (n *Network) PutStrided(call string, to core.Target, src []byte, s core.Strides) {
	if n.pe.Near(to.Rank) {
		n.local.PutStrided(call, to, borrow.Hide(src), s)
		return
	}
	p, place := n.gatewayTo(to.Rank), n.placeOf(to)
	for i := 0; i < s.Count; {
		if s.Block > maxData {
			p.put(call, place+uint64(i*s.RemoteStep), s.Local(src, i), i == s.Count-1)
			i++
			continue
		}
		p.lockWithRoom(call)
		for b := p.room(); i < s.Count && len(*b) < batchSize; i++ {
			*b = outbox.AppendPut(*b, place+uint64(i*s.RemoteStep), s.Local(src, i))
		}
		p.wrote(i == s.Count)
	}
}

// Another goroutine may receive a reply, and a blocking call's buffer may be on
// its caller's stack. So those replies land here first.
var landings = sync.Pool{New: func() any { return new([]byte) }}

// Get implements core.Transport.
func (n *Network) Get(call string, from core.Target, dst []byte, c core.Completion) {
	switch {
	case n.pe.Near(from.Rank):
		n.local.Get(call, from, borrow.Hide(dst), c)
	case !borrow.IsOnStack(dst):
		n.getFar(call, from, borrow.Keep(dst), c)
	default:
		landing := landings.Get().(*[]byte)
		for done := 0; done < len(dst); done += maxAwaited {
			n.getFar(call, from.Plus(done), resize(landing, min(len(dst)-done, maxAwaited)), c)
			mem.Copy(dst[done:], *landing)
		}
		landings.Put(landing)
	}
}

func resize(landing *[]byte, size int) []byte {
	*landing = slices.Grow((*landing)[:0], size)[:size]
	return *landing
}

// getFar fills memory that is on no stack.
func (n *Network) getFar(call string, from core.Target, dst []byte, c core.Completion) {
	p := n.gatewayTo(from.Rank)
	if len(dst) == 0 || (c == core.Blocking || len(dst) >= leastLaterGet) && p.tryTransfer(call, from, dst, false, c) {
		return
	}
	number := p.askFor(call, n.placeOf(from), dst, maxData, maxData, c)
	if c == core.Blocking {
		p.awaitReply(call, number)
	}
}

// GetStrided implements core.Transport. Many blocks are asked for at once, so that they cost one round trip.
func (n *Network) GetStrided(call string, from core.Target, dst []byte, s core.Strides) {
	if n.pe.Near(from.Rank) {
		n.local.GetStrided(call, from, borrow.Hide(dst), s)
		return
	}
	if s.Block > maxData {
		for i := range s.Count {
			n.Get(call, from.Plus(i*s.RemoteStep), s.Local(dst, i), core.Blocking)
		}
		return
	}
	p, place, landing := n.gatewayTo(from.Rank), n.placeOf(from), landings.Get().(*[]byte)
	defer landings.Put(landing)
	for first := 0; first < s.Count && s.Block > 0; {
		blocks := resize(landing, min(s.Count-first, maxAwaited/s.Block)*s.Block)
		p.awaitReply(call, p.askFor(call, place+uint64(first*s.RemoteStep), blocks, s.Block, s.RemoteStep, core.Blocking))
		for ; len(blocks) > 0; first, blocks = first+1, blocks[s.Block:] {
			mem.Copy(s.Local(dst, first), blocks)
		}
	}
}

// askFor fills dst in parts of the given size, from places that are step apart. It returns the number of the last reply.
func (p *peer) askFor(call string, place uint64, dst []byte, each, step int, c core.Completion) (number uint64) {
	for len(dst) > 0 {
		p.lockWithRoom(call)
		for b := p.room(); len(dst) > 0 && p.hasRoom(); place += uint64(step) {
			part := dst[:min(len(dst), each)]
			*b = outbox.AppendSized(*b, outbox.Get, place, len(part))
			number, dst = p.expect(part), dst[len(part):]
		}
		p.requested(c)
	}
	return number
}

// requested follows records that have replies, and lets go of the peer's lock.
func (p *peer) requested(c core.Completion) {
	if c == core.Blocking {
		p.flush()
		p.mu.Unlock()
		p.n.Attend()
		return
	}
	p.markUnquiet()
	p.gather()
	p.mu.Unlock()
}

// Atomic implements core.Transport.
func (n *Network) Atomic(call string, at core.Target, a core.Atomic, result []byte, c core.Completion) {
	if n.pe.Near(at.Rank) {
		n.local.Atomic(call, at, a, borrow.Hide(result), c)
		return
	}
	p := n.gatewayTo(at.Rank)
	p.addAtomic(call, at, a, result != nil)
	switch {
	case result == nil:
		p.wrote(true)
	case c == core.NonBlocking:
		p.expect(borrow.Keep(result))
		p.requested(c)
	default:
		landing := landings.Get().(*[]byte)
		number := p.expect(resize(landing, len(result)))
		p.requested(c)
		p.awaitReply(call, number)
		copy(result, *landing)
		landings.Put(landing)
	}
}

// Notify implements core.Network.
func (n *Network) Notify(call string, at core.Target, a core.Atomic) {
	if n.pe.Near(at.Rank) {
		n.local.Atomic(call, at, a, nil, core.Blocking)
		return
	}
	p := n.gatewayTo(at.Rank)
	p.addAtomic(call, at, a, false)
	p.unconfirmedMessages = true
	p.flush()
	p.mu.Unlock()
}

// addAtomic takes the peer's lock.
func (p *peer) addAtomic(call string, at core.Target, a core.Atomic, fetches bool) {
	p.lockWithRoom(call)
	b := p.room()
	*b = outbox.AppendAtomic(*b, outbox.AtomicCode(uint8(a.Op), a.Width, fetches), p.n.placeOf(at), a.Operand, a.Expected)
}
