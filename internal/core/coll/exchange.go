package coll

import "github.com/farside/farside/internal/base/mem"

// A parcel tells one member what a round of an exchange holds for it. Each
// sender's buffer starts with a parcel for every member.
type parcel struct {
	total  int // bytes in all rounds together
	offset int // of this round's bytes within those
	n      int
	at     ref
}

// leastParcel keeps the parcels of a large team worth their round.
const leastParcel = 2 << 10

// AllToAll sends the i-th equal part of src to member i, and stores the part
// from member i as the i-th of dst.
func (g *Group) AllToAll(call string, e *Element, dst, src []byte) {
	defer g.observe(call, len(src)).End()
	g.Enter(call)
	defer g.Leave()
	g.uses(dst[:len(src)], src)
	n := len(src) / g.members.Size
	if g.self.Tools != nil {
		defer g.endMeasuring(g.beginMeasuring(func(int) int { return n }))
	}
	g.allToAll(g.sign(AllToAll, e, n, 0), dst, src)
}

func (g *Group) allToAll(s Signature, dst, src []byte) {
	n := s.Bytes
	if g.across == nil && len(src)-n <= payloadSize {
		g.allToAllSmall(s, dst, src)
		return
	}
	if g.across != nil && g.across.allToAll(s, dst, src) {
		return
	}
	src = apart(src, dst, -1)
	g.exchange(s,
		func(member int) []byte { return src[member*n:][:n] },
		func(member, _ int) []byte { return dst[member*n:][:n] })
}

// Exchange sends out(i) to member i, and stores the total bytes from member i
// in in(i, total). Both may be called several times for a member, and must
// then return the same bytes.
func (g *Group) Exchange(call string, e *Element, out func(member int) []byte, in func(member, total int) []byte) {
	total := 0
	for member := 0; g.self.Tools != nil && member < g.members.Size; member++ {
		total += len(out(member))
	}
	defer g.observe(call, total).End()
	g.Enter(call)
	defer g.Leave()
	if g.self.Tools != nil {
		defer g.endMeasuring(g.beginMeasuring(func(member int) int { return len(out(member)) }))
		for member := range g.members.Size {
			g.uses(nil, out(member))
		}
	}
	g.exchange(g.sign(Exchange, e, 0, 0), out, in)
}

func (g *Group) exchange(s Signature, out func(int) []byte, in func(int, int) []byte) {
	if g.across != nil {
		g.across.exchange(s, out, in)
		return
	}
	size := g.members.Size
	if g.sent == nil {
		g.sent = make([]int, size)
	}
	clear(g.sent)
	for first := true; ; first = false {
		all := g.round(s, g.pack(out))
		if own := out(g.me); first && len(own) > 0 {
			mem.Copy(in(g.me, len(own)), own)
		}
		// Each member starts with a different sender, so that none is read by all at once.
		for step := 1; step < size; step++ {
			member := (g.me + step) % size
			table := brought[ref](g, member)
			p := *mem.As[parcel](g.resolve(member, table+ref(g.me*mem.SizeOf[parcel]()), mem.SizeOf[parcel]()))
			if p.n > 0 {
				mem.Copy(in(member, p.total)[p.offset:], g.resolve(member, p.at, p.n))
			}
		}
		if g.isLast(s, all) {
			return
		}
	}
}

// pack stages the next parcels. The members that still have bytes coming share one chunk.
func (g *Group) pack(out func(int) []byte) (mine flags) {
	size := g.members.Size
	g.sent[g.me] = len(out(g.me))
	waiting, unsent := 0, 0
	for member, sent := range g.sent {
		data := out(member)
		if _, symmetric := g.locate(data); sent < len(data) && !symmetric {
			waiting++
			unsent += len(data) - sent
		}
	}
	tableSize := size * mem.SizeOf[parcel]()
	share := unsent
	if unsent > chunkSize {
		share = max(chunkSize/waiting, leastParcel)
	}
	start, buffer := g.stage(tableSize + min(unsent, share*waiting))
	table, used := mem.View[parcel](buffer, size), tableSize

	for member, sent := range g.sent {
		data := out(member)
		p := parcel{total: len(data), offset: sent}
		if at, symmetric := g.locate(data); symmetric && sent == 0 {
			p.at, p.n, mine = at, len(data), mine|flagLent
		} else {
			p.at, p.n = start+ref(used), copy(buffer[used:], data[sent:min(sent+share, len(data))])
			used += p.n
		}
		if g.sent[member] += p.n; g.sent[member] < len(data) {
			mine |= flagMore
		}
		table[member] = p
	}
	bring(g, start)
	return mine
}
