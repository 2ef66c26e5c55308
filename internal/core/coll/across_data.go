package coll

import (
	"github.com/farside/farside/internal/base/mem"
)

const (
	// Up to this size, a broadcast rides with the agreement. Larger ones go down a tree, a link at a time.
	ridesUpTo = 64 << 10
	// An exchange sends so much to every member before it receives any.
	exchangedFirst = 4 << 10
	linkSize       = 190 << 10 // fills three of the network's frames
	// After this much, a sender waits for the receiver to catch up, as what is unread takes the receiver's memory.
	window = 8 * linkSize
)

// Within a host, the steps of a call carry no signature: its members have agreed on it.

// pass copies the data of one member of the caller's host to the others' dst.
func (a *across) pass(from int, dst, data []byte) {
	if a.local.me != from {
		data = nil
	}
	readers := min(len(dst), 1)
	a.local.spread(Signature{}, data, from, from+readers, dst, nil)
}

func (a *across) broadcast(s Signature, root int, dst, src []byte) {
	n, rootHost := s.Bytes, a.hostOf(root)
	data := dst // where a leader has it
	if a.me == root {
		data = src
	}
	a.meet(s, 0, func() {
		if a.host == rootHost {
			a.pass(a.local.members.Index(a.members.Rank(root)), dst, src)
			if n <= ridesUpTo && a.leads() {
				a.mine = append(a.mine, data[:n]...)
			}
		}
	}, nil)
	if n > ridesUpTo && a.leads() {
		for done := 0; done < n; done += linkSize {
			a.relay(rootHost, part(data[:n], done, linkSize), endsWindow(done, n))
		}
	} else if a.leads() && a.host != rootHost {
		copy(dst, a.mine)
	}
	if a.host != rootHost {
		a.pass(0, dst, dst)
	}
}

// relay sends data down a binomial tree of the leaders.
func (a *across) relay(rootHost int, data []byte, catchUp bool) {
	hosts := len(a.leaders)
	distance, bit := (a.host-rootHost+hosts)%hosts, 1
	for bit < hosts && distance&bit == 0 {
		bit *= 2
	}
	parent := (a.host - bit + hosts) % hosts
	if distance != 0 {
		a.receive(parent, data)
		if catchUp {
			a.acknowledge(int(a.leaders[parent]))
		}
	}
	for child := bit / 2; child > 0; child /= 2 {
		if distance+child < hosts {
			a.send((a.host+child)%hosts, nil, data)
		}
	}
	for child := bit / 2; child > 0 && catchUp; child /= 2 {
		if distance+child < hosts {
			a.awaitAcknowledgement(int(a.leaders[(a.host+child)%hosts]))
		}
	}
}

// endsWindow reports whether the link from done on is the last of a window, and more of the total follows.
func endsWindow(done, total int) bool { return (done+linkSize)%window == 0 && done+linkSize < total }

func (a *across) acknowledge(member int)          { a.sendTo(member, nil, make([]byte, 1)) }
func (a *across) awaitAcknowledgement(member int) { a.receiveFrom(member, make([]byte, 1)) }

// allToAll lets a little data ride with the agreement, which saves an exchange of messages. It reports false if there is more.
func (a *across) allToAll(s Signature, dst, src []byte) bool {
	size, n := a.members.Size, s.Bytes
	if len(src) > ridesUpTo/4/size {
		return false
	}
	a.scratch = resized(a.scratch, size*len(src))
	a.collect(s, 0, src, func(int) []byte { return a.scratch })
	for member := range size {
		copy(dst[member*n:], a.scratch[member*len(src)+a.me*n:][:n])
	}
	return true
}

// exchange goes straight from member to member, as no byte is for more than one.
func (a *across) exchange(s Signature, out func(int) []byte, in func(int, int) []byte) {
	a.meet(s, 0, nil, nil)
	size := a.members.Size
	// Each member starts with a different one, so that none is sent to by all at once.
	after := func(step int) int { return (a.me + step) % size }
	// The start of every message goes at once, so that small ones cost one wait together.
	for step := 1; step < size; step++ {
		if to := after(step); !a.isNear(to) {
			length := len(out(to))
			a.sendTo(to, mem.BytesOf(&length), part(out(to), 0, exchangedFirst))
		}
	}
	inTeam := func(i int) int { return a.members.Index(a.local.members.Rank(i)) }
	a.local.exchange(Signature{}, func(i int) []byte { return out(inTeam(i)) }, func(i, total int) []byte { return in(inTeam(i), total) })
	lengths := make([]int, size)
	for step := 1; step < size; step++ {
		if from := after(size - step); !a.isNear(from) {
			a.receiveFrom(from, mem.BytesOf(&lengths[from]))
			if lengths[from] > 0 {
				a.receiveFrom(from, part(in(from, lengths[from]), 0, exchangedFirst))
			}
		}
	}
	// The rest goes pair by pair.
	for step := 1; step < size; step++ {
		var sending, receiving []byte
		to, from := after(step), after(size-step)
		if !a.isNear(to) {
			sending = out(to)
		}
		if lengths[from] > 0 {
			receiving = in(from, lengths[from])
		}
		a.swap(to, sending[min(exchangedFirst, len(sending)):], from, receiving[min(exchangedFirst, len(receiving)):])
	}
}

// swap sends to one member while it receives from another, a link at a time.
func (a *across) swap(to int, sending []byte, from int, receiving []byte) {
	for done := 0; done < max(len(sending), len(receiving)); done += linkSize {
		if done < len(sending) {
			a.sendTo(to, nil, part(sending, done, linkSize))
		}
		if done < len(receiving) {
			a.receiveFrom(from, part(receiving, done, linkSize))
		}
		if endsWindow(done, len(receiving)) {
			a.acknowledge(from)
		}
		if endsWindow(done, len(sending)) {
			a.awaitAcknowledgement(to)
		}
	}
}

// part returns up to n bytes of data, from start.
func part(data []byte, start, n int) []byte { return data[start:min(start+n, len(data))] }
