package coll

import "github.com/farside/farside/internal/base/mem"

const (
	// From this size for each host, a reduction is shared out, so that the traffic does not grow with the hosts.
	shareFrom = 64 << 10
	// A scan takes this much of the data at a time, which bounds its memory.
	scanChunk = 1 << 20
)

// chunkOf returns about so many bytes, in whole elements.
func chunkOf(bytes int, s Signature) int { return max(bytes/s.What.width(), 1) * s.What.width() }

func (a *across) reducesInOneMeeting(n int) bool { return n < shareFrom*len(a.leaders) }

func (a *across) reduce(s Signature, fold folder, dst, src []byte) {
	switch n := len(src); {
	case n == 0:
		a.meet(s, 0, nil, nil)
	case a.interleaved && (s.What.kind() != Reduce || s.What.op() == 0): // the program's own function need not commute
		a.reduceInOrder(s, fold, dst, apart(src, dst, 0))
	case s.What.kind() != Reduce:
		for done, chunk, src := 0, chunkOf(scanChunk, s), apart(src, dst, 0); done < n; done += chunk {
			a.meet(s, 0, nil, nil) // each time, as the first hosts would otherwise run ahead
			a.scan(s, fold, part(dst, done, chunk), part(src, done, chunk))
		}
	case a.reducesInOneMeeting(n):
		a.meet(s, 0, func() {
			a.local.reduce(s, fold, dst, src)
			if a.leads() {
				a.mine = append(a.mine, dst...)
			}
		}, func(earlier, later []byte) { fold.apply(earlier, earlier, later) })
		a.pass(0, dst, a.mine)
	default:
		a.meet(s, 0, nil, nil)
		if a.local.members.Size > 1 || mem.Overlap(dst, src) {
			a.local.reduce(s, fold, dst, src)
			src = dst
		}
		chunk := chunkOf(min(linkSize*len(a.leaders), keepUpTo), s)
		for done := 0; a.leads() && done < n; done += chunk {
			a.reduceInShares(fold, s.What.width(), part(dst[:n], done, chunk), part(src[:n], done, chunk))
		}
		a.pass(0, dst, dst)
	}
}

// reduceInShares has each leader reduce one share of its host's src, and send it to the others. Dst is src, or apart from it.
func (a *across) reduceInShares(fold folder, width int, dst, src []byte) {
	hosts, elements := len(a.leaders), len(src)/width
	share := func(of []byte, host int) []byte { return of[elements*host/hosts*width : elements*(host+1)/hosts*width] }
	result, soFar := share(dst, a.host), share(src, a.host)
	for step := 1; step < hosts; step++ {
		a.send((a.host+step)%hosts, nil, share(src, (a.host+step)%hosts))
	}
	// Outwards from the caller's host, which keeps the operands in order.
	a.theirs = resized(a.theirs, len(result))
	for host := a.host - 1; host >= 0; host-- {
		a.receive(host, a.theirs)
		fold.apply(result, a.theirs, soFar)
		soFar = result
	}
	for host := a.host + 1; host < hosts; host++ {
		a.receive(host, a.theirs)
		fold.apply(result, soFar, a.theirs)
		soFar = result
	}
	for step := 1; step < hosts; step++ {
		a.send((a.host+step)%hosts, nil, result)
	}
	for step := 1; step < hosts; step++ {
		a.receive((a.host-step+hosts)%hosts, share(dst, (a.host-step+hosts)%hosts))
	}
}

// scan scans within each host, and then applies the total of the hosts before, which the leaders find by doubling.
func (a *across) scan(s Signature, fold folder, dst, src []byte) {
	n := len(src)
	a.mine, a.theirs = resized(a.mine, 2*n), resized(a.theirs, n)
	total, before := a.mine[:n], a.mine[n:]
	a.local.reduce(Signature{What: What(Reduce) | What(s.What.width())<<widthShift, Bytes: n}, fold, total, src)
	a.local.reduce(s, fold, dst, src)
	for distance := 1; a.leads() && distance < len(a.leaders); distance *= 2 {
		if a.host+distance < len(a.leaders) {
			a.send(a.host+distance, nil, total)
		}
		if a.host < distance {
			continue
		}
		a.receive(a.host-distance, a.theirs)
		fold.apply(total, a.theirs, total)
		if distance == 1 {
			copy(before, a.theirs)
		} else {
			fold.apply(before, a.theirs, before)
		}
	}
	if a.host == 0 {
		return
	}
	a.pass(0, before, before)
	if s.What.kind() == ExclusiveScan && a.leads() {
		copy(dst, before)
	} else {
		fold.apply(dst, before, dst)
	}
}

// reduceInOrder is for hosts whose members are interleaved, where the order of the operands
// matters. Every host gets each operand once, and each member combines those that it needs.
func (a *across) reduceInOrder(s Signature, fold folder, dst, src []byte) {
	end := a.members.Size
	switch s.What.kind() {
	case InclusiveScan:
		end = a.me + 1
	case ExclusiveScan:
		end = a.me
	}
	for done, chunk := 0, chunkOf(scanChunk/a.members.Size, s); done < len(src); done += chunk {
		result := part(dst, done, chunk)
		a.scratch = resized(a.scratch, a.members.Size*len(result))
		a.collect(s, 0, part(src, done, chunk), func(int) []byte { return a.scratch })
		if end == 0 {
			clear(result)
			continue
		}
		copy(result, a.scratch)
		for member := 1; member < end; member++ {
			fold.apply(result, result, a.scratch[member*len(result):][:len(result)])
		}
	}
}
