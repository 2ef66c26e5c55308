package coll

import (
	"github.com/farside/farside/internal/base/mem"
)

const (
	// Up to this size, a broadcast rides with the agreement. Larger ones go down a tree, a link at a time.
	ridesUpTo = 4 << 10
	linkSize  = 256 << 10
	// From this size for each run, a reduction is shared out, so that the traffic does not grow with the runs.
	shareFrom = 32 << 10
	// Shares are exchanged for this much of the data at a time.
	shareChunk = 2 << 20
)

// Within a run, the steps of a call carry no signature: its members have agreed on it.

// pass copies the data of one member of the caller's run to the others' dst.
func (a *across) pass(from int, dst, data []byte) {
	if a.local.me != from {
		data = nil
	}
	readers := min(len(dst), 1)
	a.local.spread(Signature{}, data, from, from+readers, dst, nil)
}

func (a *across) broadcast(s Signature, root int, dst, src []byte) {
	n, rootRun := s.Bytes, a.runOf(root)
	data := dst // where a leader has it
	if a.me == root {
		data = src
	}
	if a.meet(s, 0, func() {
		if a.run == rootRun {
			if a.pass(root-int(a.starts[a.run]), dst, src); n <= ridesUpTo && a.leads() {
				a.mine = append(a.mine, data[:n]...)
			}
		}
	}, nil); n > ridesUpTo && a.leads() {
		for done := 0; done < n; done += linkSize {
			a.relay(rootRun, part(data[:n], done, linkSize))
		}
	} else if a.leads() && a.run != rootRun {
		copy(dst, a.mine)
	}
	if a.run != rootRun {
		a.pass(0, dst, dst)
	}
}

// relay sends data down a binomial tree of the leaders.
func (a *across) relay(rootRun int, data []byte) {
	runs := len(a.starts)
	distance, bit := (a.run-rootRun+runs)%runs, 1
	for bit < runs && distance&bit == 0 {
		bit *= 2
	}
	if distance != 0 {
		a.receive((a.run-bit+runs)%runs, data)
	}
	for bit /= 2; bit > 0; bit /= 2 {
		if distance+bit < runs {
			a.send((a.run+bit)%runs, nil, data)
		}
	}
}

func (a *across) collect(s Signature, mine flags, src []byte, room func(total int) []byte) flags {
	v := a.meet(s, mine, func() {
		readUpTo := 0
		if a.leads() {
			readUpTo = a.local.members.Size
		}
		a.local.spread(Signature{}, src, 0, readUpTo, nil, func(total int) []byte {
			a.mine = resized(a.mine, total)
			return a.mine
		})
	}, nil)
	a.pass(0, room(v.size)[:v.size], a.mine)
	return v.flags
}

// exchange goes straight from member to member, as no byte is for more than one.
func (a *across) exchange(s Signature, out func(int) []byte, in func(int, int) []byte) {
	a.meet(s, 0, nil, nil)
	first, near, size := int(a.starts[a.run]), a.local.members.Size, a.members.Size
	// Each member starts with a different one, so that none is sent to by all at once.
	farMember := func(step int) int { return (first + near + (step+a.local.me)%(size-near)) % size }
	// The start of every message goes at once, so that small ones cost one wait together.
	for step := range size - near {
		data := out(farMember(step))
		length := len(data)
		a.sendTo(farMember(step), mem.BytesOf(&length), part(data, 0, ridesUpTo))
	}
	a.local.exchange(Signature{}, func(i int) []byte { return out(first + i) }, func(i, total int) []byte { return in(first+i, total) })
	lengths := make([]int, size)
	for step := range size - near {
		from := farMember(step)
		if a.receiveFrom(from, mem.BytesOf(&lengths[from])); lengths[from] > 0 {
			a.receiveFrom(from, part(in(from, lengths[from]), 0, ridesUpTo))
		}
	}
	// The rest goes pair by pair and a link at a time, so that little waits in the receiver's memory.
	for step := 1; step < size; step++ {
		var sending, receiving []byte
		to, from := (a.me+step)%size, (a.me-step+size)%size
		if to < first || to >= first+near {
			sending = out(to)
		}
		if lengths[from] > 0 {
			receiving = in(from, lengths[from])
		}
		for done := ridesUpTo; done < max(len(sending), len(receiving)); done += linkSize {
			if done < len(sending) {
				a.sendTo(to, nil, part(sending, done, linkSize))
			}
			if done < len(receiving) {
				a.receiveFrom(from, part(receiving, done, linkSize))
			}
		}
	}
}

// part returns up to n bytes of data, from start.
func part(data []byte, start, n int) []byte { return data[start:min(start+n, len(data))] }

func (a *across) reduce(s Signature, fold folder, dst, src []byte) {
	switch n := len(src); {
	case n == 0:
		a.meet(s, 0, nil, nil)
	case s.What.kind() != Reduce:
		a.scan(s, fold, dst, src)
	case n < shareFrom*len(a.starts):
		a.meet(s, 0, func() {
			if a.local.reduce(s, fold, dst, src); a.leads() {
				a.mine = append(a.mine, dst...)
			}
		}, func(earlier, later []byte) { fold.apply(earlier, earlier, later) })
		a.pass(0, dst, a.mine)
	default:
		a.meet(s, 0, nil, nil)
		a.local.reduce(s, fold, dst, src)
		chunk := max(shareChunk/s.What.width(), 1) * s.What.width()
		for done := 0; a.leads() && done < n; done += chunk {
			a.reduceInShares(fold, s.What.width(), dst[done:min(done+chunk, n)])
		}
		a.pass(0, dst, dst)
	}
}

// reduceInShares has each leader reduce one share of data, and send it to the others.
func (a *across) reduceInShares(fold folder, width int, data []byte) {
	runs, elements := len(a.starts), len(data)/width
	share := func(run int) []byte { return data[elements*run/runs*width : elements*(run+1)/runs*width] }
	own := share(a.run)
	for step := 1; step < runs; step++ {
		a.send((a.run+step)%runs, nil, share((a.run+step)%runs))
	}
	// Outwards from the caller's run, which keeps the operands in order.
	a.theirs = resized(a.theirs, len(own))
	for run := a.run - 1; run >= 0; run-- {
		a.receive(run, a.theirs)
		fold.apply(own, a.theirs, own)
	}
	for run := a.run + 1; run < runs; run++ {
		a.receive(run, a.theirs)
		fold.apply(own, own, a.theirs)
	}
	for step := 1; step < runs; step++ {
		a.send((a.run+step)%runs, nil, own)
	}
	for step := 1; step < runs; step++ {
		a.receive((a.run-step+runs)%runs, share((a.run-step+runs)%runs))
	}
}

// scan scans within each run, and then applies the total of the runs before, which the leaders find by doubling.
func (a *across) scan(s Signature, fold folder, dst, src []byte) {
	a.meet(s, 0, nil, nil)
	n := len(src)
	a.mine, a.theirs = resized(a.mine, 2*n), resized(a.theirs, n)
	total, before := a.mine[:n], a.mine[n:]
	a.local.reduce(Signature{What: What(Reduce) | What(s.What.width())<<widthShift, Bytes: n}, fold, total, src)
	a.local.reduce(s, fold, dst, src)
	for distance := 1; a.leads() && distance < len(a.starts); distance *= 2 {
		if a.run+distance < len(a.starts) {
			a.send(a.run+distance, nil, total)
		}
		if a.run < distance {
			continue
		}
		a.receive(a.run-distance, a.theirs)
		if fold.apply(total, a.theirs, total); distance == 1 {
			copy(before, a.theirs)
		} else {
			fold.apply(before, a.theirs, before)
		}
	}
	if a.run == 0 {
		return
	}
	if a.pass(0, before, before); s.What.kind() == ExclusiveScan && a.leads() {
		copy(dst, before)
	} else {
		fold.apply(dst, before, dst)
	}
}
