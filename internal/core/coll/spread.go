package coll

import (
	"bytes"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// An offer is the head from a member whose data everyone may read. Data that fits is in the body.
type offer struct {
	total int
	at    ref // this round's chunk, or all of the data if inHeap
}

// Broadcast copies the root's src to every member's dst. A nil dst receives
// nothing, and only the root's src is read; all give the same n.
func (g *Group) Broadcast(call string, e *Element, n, root int, dst, src []byte) {
	defer g.observe(call, n).End()
	g.enter(call, g.arrivalFor(root))
	defer g.Leave()
	g.checkRoot(call, root)
	if g.me != root {
		src = nil
	}
	g.uses(dst[:min(n, len(dst))], src)
	if g.self.Tools != nil {
		defer g.endMeasuring(g.beginMeasuringSpread(0, len(src)))
	}
	g.broadcast(g.sign(Broadcast, e, n, root), root, dst, apart(src, dst, 0))
}

func (g *Group) arrivalFor(root int) event.StepKind {
	if g.me == root {
		return event.Arrives
	}
	return event.ArrivesToTake
}

func (g *Group) checkRoot(call string, root int) {
	if root < 0 || root >= g.members.Size {
		panic(job.Faultf(g.self.Rank, call, "root %d is outside a team of %d", root, g.members.Size))
	}
}

func (g *Group) broadcast(s Signature, root int, dst, src []byte) {
	switch {
	case g.across != nil:
		g.across.broadcast(s, root, dst, src)
	case s.Bytes <= payloadSize:
		g.broadcastSmall(s, root, dst, src)
	default:
		g.spread(s, src, root, root+min(len(dst), 1), dst, nil)
	}
}

// FixedCollect concatenates the members' src, all of one length, in every member's dst.
// The kind is FixedCollect, Gather or Split.
func (g *Group) FixedCollect(call string, kind Kind, e *Element, dst, src []byte) {
	defer g.observe(call, len(src)).End()
	g.Enter(call)
	defer g.Leave()
	g.uses(dst[:min(len(dst), len(src)*g.members.Size)], src)
	if g.self.Tools != nil && kind != Split {
		defer g.endMeasuring(g.beginMeasuringSpread(0, len(src)))
	}
	g.fixedCollect(g.sign(kind, e, len(src), 0), dst, apart(src, dst, g.me*len(src)))
}

func (g *Group) fixedCollect(s Signature, dst, src []byte) {
	if g.across == nil && len(src) <= payloadSize {
		g.collectSmall(s, dst, src)
	} else {
		g.collect(s, src, func(int) []byte { return dst })
	}
}

// Collect concatenates the members' src, of any lengths, in the bytes that
// room returns for their total size. Those may overlap src only where they are within dst.
func (g *Group) Collect(call string, e *Element, dst, src []byte, room func(total int) []byte) {
	defer g.observe(call, len(src)).End()
	g.Enter(call)
	defer g.Leave()
	if g.self.Tools != nil {
		defer g.endMeasuring(g.beginMeasuringSpread(0, len(src)))
		g.uses(nil, src)
		inner := room
		room = func(total int) []byte {
			all := inner(total)
			g.uses(all[:total], nil)
			return all
		}
	}
	g.collect(g.sign(Collect, e, 0, 0), apart(src, dst, -1), room)
}

func (g *Group) collect(s Signature, src []byte, room func(total int) []byte) {
	if g.across != nil {
		g.across.collect(s, 0, src, room)
	} else {
		g.spread(s, src, 0, g.members.Size, nil, room)
	}
}

// apart returns src, or a copy if filling dst could change it before it is
// read. It is safe at the offset in dst that it is bound for.
func apart(src, dst []byte, offset int) []byte {
	if mem.Overlap(src, dst) && (offset < 0 || mem.Address(src) != mem.Address(dst)+uintptr(offset)) {
		return bytes.Clone(src)
	}
	return src
}

func move(dst, src []byte) {
	if mem.Address(dst) != mem.Address(src) {
		mem.Copy(dst, src)
	}
}

// spread offers data to all members, and concatenates the offers of members
// first up to but not including end: in dst, or if room is given in what that returns for their total size.
func (g *Group) spread(s Signature, data []byte, first, end int, dst []byte, room func(total int) []byte) {
	if g.members.Size == 1 {
		if first < end && room != nil {
			dst = room(len(data))
		}
		move(dst, data)
		return
	}
	for done := 0; ; done += chunkSize {
		all := g.round(s, g.offer(data, done))
		if done == 0 && first < end && room != nil {
			total := 0
			for member := first; member < end; member++ {
				total += g.offerOf(member, data).total
			}
			dst = room(total)
		}
		rest := dst
		for member := first; member < end; member++ {
			o := g.offerOf(member, data)
			switch part := rest[:o.total]; {
			case member == g.me:
				if done == 0 {
					move(part, data)
				}
			case o.total <= payloadSize:
				if done == 0 {
					copy(part, g.from(member).body[:])
				}
			case o.at&inHeap != 0:
				mem.Copy(part, g.resolve(member, o.at, o.total))
			case o.at != 0:
				copy(part[done:], g.resolve(member, o.at, min(chunkSize, o.total-done)))
			}
			rest = rest[o.total:]
		}
		if g.isLast(s, all) {
			return
		}
	}
}

// isLast reports whether the round just read had the last of the data. It then waits until none is read any more.
func (g *Group) isLast(s Signature, all flags) bool {
	if all&(flagMore|flagLent) == flagLent {
		g.round(s, 0)
	}
	return all&flagMore == 0
}

// offerOf returns what a member offered in the last round, or for the caller only the size of its own data.
func (g *Group) offerOf(member int, own []byte) offer {
	if member == g.me {
		return offer{total: len(own)}
	}
	return brought[offer](g, member)
}

// offer fills the next payload with the part of data that follows the first done bytes.
func (g *Group) offer(data []byte, done int) (mine flags) {
	o := offer{total: len(data)}
	if len(data) <= payloadSize {
		copy(g.next().body[:], data)
	} else if at, symmetric := g.locate(data); symmetric {
		if done == 0 {
			o.at, mine = at, flagLent
		}
	} else if done < len(data) {
		var chunk []byte
		o.at, chunk = g.stage(min(chunkSize, len(data)-done))
		if done+copy(chunk, data[done:]) < len(data) {
			mine = flagMore
		}
	}
	bring(g, o)
	return mine
}
