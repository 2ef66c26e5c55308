package coll

import (
	"encoding/binary"

	"github.com/farside/farside/internal/base/goruntime/borrow"
)

const (
	lengthSize = 8
	// A member's data rides with the agreement if it is at most its share of ridesUpTo, or at most this.
	alwaysRides = 64
)

// collect first tells every member each one's length, and with it the data if that is small.
func (a *across) collect(s Signature, mine flags, src []byte, room func(total int) []byte) flags {
	rides := max(ridesUpTo/a.members.Size, alwaysRides)
	a.framed = binary.NativeEndian.AppendUint64(a.framed[:0], uint64(len(src)))
	if len(src) <= rides {
		a.framed = append(a.framed, src...)
	} else {
		mine |= flagMore
	}
	v := a.meet(s, mine, func() {
		a.gather(a.framed, func(total int) []byte {
			a.mine = resized(a.mine, total)
			return a.mine
		})
	}, nil)
	a.framed = resized(a.framed, v.size)
	a.pass(0, a.framed, a.mine)

	a.starts = resized(a.starts, a.members.Size+1) // of each member's data in the result
	a.eachFrame(rides, func(member, length int, _ []byte) { a.starts[member+1] = length })
	for member := range a.members.Size {
		a.starts[member+1] += a.starts[member]
	}
	dst := room(a.starts[a.members.Size])[:a.starts[a.members.Size]]
	if v.flags&flagMore == 0 {
		a.eachFrame(rides, func(member, _ int, data []byte) { copy(dst[a.starts[member]:], data) })
	} else {
		a.collectInRing(dst, src)
	}
	return v.flags &^ flagMore
}

// eachFrame goes through the members' lengths and what rode with them, host by host.
func (a *across) eachFrame(rides int, f func(member, length int, data []byte)) {
	rest := a.framed
	for _, member := range a.byHost {
		length, rode := int(binary.NativeEndian.Uint64(rest)), 0
		if length <= rides {
			rode = length
		}
		f(int(member), length, rest[lengthSize:][:rode])
		rest = rest[lengthSize+rode:]
	}
}

// gather concatenates the data of this host's members, for their leader.
func (a *across) gather(src []byte, room func(total int) []byte) {
	readUpTo := 0
	if a.leads() {
		readUpTo = a.local.members.Size
	}
	a.local.spread(Signature{}, src, 0, readUpTo, nil, room)
}

// collectInRing passes each host's data from leader to leader. If hosts' members are interleaved, small
// data is put in the order of the hosts for that, and large data goes member by member.
func (a *across) collectInRing(dst, src []byte) {
	inOrder := func(member int) []byte { return dst[a.starts[member]:a.starts[member+1]] }
	byHost, sorts := dst, a.interleaved && len(dst) <= keepUpTo
	if sorts && a.leads() {
		a.theirs = resized(a.theirs, len(dst))
		byHost = a.theirs
	}
	inOnePiece := sorts || !a.interleaved
	pieces, host, done := make([][]extent, len(a.leaders)), -1, 0
	for _, member := range a.byHost {
		piece := extent{a.starts[member], a.starts[member+1]}
		if host+1 < len(a.leaders) && member == a.leaders[host+1] {
			host++
			if inOnePiece {
				pieces[host] = []extent{{done, done}}
			}
		}
		done += piece.end - piece.start
		if inOnePiece {
			pieces[host][0].end = done
		} else {
			pieces[host] = append(pieces[host], piece)
		}
	}
	own := pieces[a.host]
	if inOnePiece {
		a.gather(src, func(int) []byte { return borrow.Hide(pieceOf(byHost, own, 0)) })
	} else {
		toLeader := func(to int) []byte { return borrow.Hide(src[:len(src)*(1-min(to, 1))]) }
		a.local.exchange(Signature{}, toLeader, func(from, _ int) []byte { return borrow.Hide(pieceOf(byHost, own, from)) })
	}
	if a.leads() {
		a.passRound(byHost, pieces)
	}
	for i := 0; sorts && a.leads() && i < len(a.byHost); i++ {
		byHost = byHost[copy(inOrder(int(a.byHost[i])), byHost):]
	}
	a.pass(0, dst, dst)
}

// passRound fills in every other host's pieces.
func (a *across) passRound(data []byte, pieces [][]extent) {
	hosts := len(a.leaders)
	for step := range hosts - 1 {
		out, in := pieces[(a.host+hosts-step)%hosts], pieces[(a.host+hosts-step-1)%hosts]
		for i := range max(len(out), len(in)) {
			a.swap(int(a.leaders[(a.host+1)%hosts]), pieceOf(data, out, i), int(a.leaders[(a.host+hosts-1)%hosts]), pieceOf(data, in, i))
		}
	}
}

type extent struct{ start, end int }

func pieceOf(data []byte, pieces []extent, i int) []byte {
	if i >= len(pieces) {
		return nil
	}
	return data[pieces[i].start:pieces[i].end]
}
