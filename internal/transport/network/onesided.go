package network

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A write goes at once if its peer has had none for this long. A stream of
// them is gathered, while a lone flag loses no time.
const quietSpell = 100 * time.Microsecond

// The transport is not told the names of calls.
const anyCall = "a remote operation"

// await blocks until ready, which only traffic from p can bring about.
func (p *peer) await(call string, kind wait.Kind, ready func() bool) {
	p.n.pe.AwaitPeer(call, kind, job.Meeting{}, ready, func() string {
		if p.hasExited() && !ready() {
			return fmt.Sprintf("PE %d exited", p.rank)
		}
		return ""
	})
}

// hasExited also waits for the link to end, as the peer's last bytes may be on their way.
func (p *peer) hasExited() bool { return p.n.job.Exited(p.rank) && !p.stateIs(linked) }

// lockWithRoom takes the peer's lock, once it may be sent another record.
func (p *peer) lockWithRoom(call string) {
	for p.mu.Lock(); !p.hasRoom(); p.mu.Lock() {
		p.flush()
		p.mu.Unlock()
		p.await(call, wait.Transfer, func() bool {
			p.mu.Lock()
			defer p.mu.Unlock()
			return p.hasRoom()
		})
	}
}

func (p *peer) awaitReply(number uint64) {
	p.await(anyCall, wait.Transfer, func() bool { return p.answered.Load() >= number })
}

// write sends a record that has no reply. It needs the peer's lock.
func (p *peer) write(h header, data []byte) {
	lone := p.batch == nil && now()-p.lastWrites > quietSpell
	if p.hold(h, data); lone {
		p.flush()
	} else {
		p.sendSoon()
	}
}

func (p *peer) hold(h header, data []byte) {
	p.hasWrites, p.unconfirmedWrites = true, true
	p.markUnquiet()
	p.add(h, data)
}

// Put implements core.Transport.
func (n *Network) Put(to core.Target, src []byte, c core.Completion) {
	if n.pe.Near(to.Rank) {
		n.local.Put(to, src, c)
		return
	}
	n.emptyOutbox()
	for p := n.peer(to.Rank); len(src) > 0; {
		part := src[:min(len(src), maxData)]
		p.lockWithRoom(anyCall)
		p.write(header{kind: kindPut, length: len(part), word: uint64(to.At)}, part)
		p.mu.Unlock()
		to, src = to.Plus(len(part)), src[len(part):]
	}
}

// Another goroutine may receive a reply, and a blocking call's buffer may be on
// its caller's stack. So those replies land here first.
var landings = sync.Pool{New: func() any { return new([]byte) }}

// Get implements core.Transport.
func (n *Network) Get(from core.Target, dst []byte, c core.Completion) {
	if n.pe.Near(from.Rank) {
		n.local.Get(from, dst, c)
		return
	}
	n.emptyOutbox()
	p := n.peer(from.Rank)
	if c == core.NonBlocking {
		p.askFor(from, dst, c)
		return
	}
	landing := landings.Get().(*[]byte)
	for len(dst) > 0 {
		*landing = slices.Grow((*landing)[:0], min(len(dst), maxAwaited))[:min(len(dst), maxAwaited)]
		p.awaitReply(p.askFor(from, *landing, c))
		done := copy(dst, *landing)
		from, dst = from.Plus(done), dst[done:]
	}
	landings.Put(landing)
}

// askFor returns the number of the last reply that dst needs.
func (p *peer) askFor(from core.Target, dst []byte, c core.Completion) (number uint64) {
	for len(dst) > 0 {
		part := dst[:min(len(dst), maxData)]
		dst = dst[len(part):]
		number = p.request(header{kind: kindGet, length: len(part), word: uint64(from.At)}, nil, part, c == core.Blocking && len(dst) == 0)
		from = from.Plus(len(part))
	}
	return number
}

// request sends a record that has a reply. Unless it is urgent, Quiet completes it.
func (p *peer) request(h header, data, dst []byte, urgent bool) uint64 {
	p.lockWithRoom(anyCall)
	defer p.mu.Unlock()
	number := p.ask(h, data, dst)
	if urgent {
		p.flush()
	} else {
		p.markUnquiet()
		p.sendSoon()
	}
	return number
}

func encodeAtomic(k kind, at core.Target, a core.Atomic) (h header, operands [atomicSize]byte) {
	binary.LittleEndian.PutUint64(operands[:], a.Operand)
	binary.LittleEndian.PutUint64(operands[8:], a.Expected)
	return header{k, uint8(a.Op), a.Width, atomicSize, uint64(at.At)}, operands
}

// Atomic implements core.Transport.
func (n *Network) Atomic(at core.Target, a core.Atomic, result []byte, c core.Completion) {
	if n.pe.Near(at.Rank) {
		n.local.Atomic(at, a, result, c)
		return
	}
	n.emptyOutbox()
	p := n.peer(at.Rank)
	h, operands := encodeAtomic(kindFetch, at, a)
	switch {
	case result == nil:
		h.kind = kindUpdate
		p.lockWithRoom(anyCall)
		p.write(h, operands[:])
		p.mu.Unlock()
	case c == core.NonBlocking:
		p.request(h, operands[:], result, false)
	default:
		landing := landings.Get().(*[]byte)
		*landing = slices.Grow((*landing)[:0], len(result))[:len(result)]
		p.awaitReply(p.request(h, operands[:], *landing, true))
		copy(result, *landing)
		landings.Put(landing)
	}
}

// Fence implements core.Transport. Links keep their order by themselves.
func (n *Network) Fence(core.ContextID) { atom.StoreFence() }

// Quiet implements core.Transport. It completes the operations of every
// context, and for AllContexts the messages too.
func (n *Network) Quiet(id core.ContextID) {
	atom.FullFence()
	n.emptyOutbox()
	type reply struct {
		from   *peer
		number uint64
	}
	var few [8]reply
	replies := few[:0]
	n.lists.Lock()
	peers := n.unquiet
	if id == core.AllContexts {
		peers = n.known
	}
	for _, p := range peers {
		replies = append(replies, reply{from: p})
	}
	n.lists.Unlock()

	for i := range replies {
		p := replies[i].from
		p.mu.Lock()
		if p.unconfirmedWrites || id == core.AllContexts && p.unconfirmedMessages {
			p.ask(header{kind: kindGet}, nil, nil)
		}
		replies[i].number = p.asked
		p.flush()
		p.mu.Unlock()
	}
	for _, r := range replies {
		r.from.awaitReply(r.number)
	}
	if len(replies) > 0 {
		n.forgetQuietPeers()
	}
}

// forgetQuietPeers shortens the list only now, as another goroutine's Quiet must still find a peer until it has answered.
func (n *Network) forgetQuietPeers() {
	n.lists.Lock()
	defer n.lists.Unlock()
	n.unquiet = slices.DeleteFunc(n.unquiet, func(p *peer) bool {
		if !p.mu.TryLock() { // against the order of locks, so it cannot wait
			return false
		}
		defer p.mu.Unlock()
		p.inUnquiet = p.unconfirmedWrites || p.answered.Load() < p.asked
		return !p.inUnquiet
	})
}
