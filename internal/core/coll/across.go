package coll

import (
	"slices"

	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A Messenger carries a stream of bytes for each team between each two PEs.
// It uses the slices only during the call, on the calling goroutine.
type Messenger interface {
	// Send does not wait for the receiver to call Receive.
	Send(call string, team uint64, to int, head, body []byte)
	// Receive fills dst from the stream of m.Team. InWorld says that the sender would finalize in this very team.
	Receive(call string, kind wait.Kind, inWorld bool, m job.Meeting, from int, dst []byte)
}

// across runs the collectives of a group that spans hosts, in two levels.
//
// The members on each host are a Group of their own, whose first leads it and alone talks to the
// other leaders. Hosts count in the order of their leaders.
type across struct {
	*Group
	local       *Group
	leaders     []int32
	host        int     // the caller's
	byHost      []int32 // the members, host by host
	interleaved bool    // that is not their own order

	// A leader's data, and what it has just received.
	mine, theirs []byte
	hasToldAhead bool // see tellAhead
	// Any member's.
	scratch, framed []byte
	starts          []int
	told            []uint64
}

// keepUpTo bounds the buffers that a leader keeps between calls.
const keepUpTo = 4 << 20

func newAcross(g, local *Group) *across {
	a := &across{Group: g, local: local}
	hosts, order := map[int32]int{}, make([]int32, g.members.Size)
	for member := range order {
		if _, known := hosts[a.hostName(member)]; !known {
			hosts[a.hostName(member)], a.leaders = len(a.leaders), append(a.leaders, int32(member))
		}
		order[member] = int32(member)
	}
	slices.SortStableFunc(order, func(x, y int32) int { return hosts[a.hostName(int(x))] - hosts[a.hostName(int(y))] })
	a.host, a.byHost, a.interleaved = hosts[a.hostName(g.me)], order, !slices.IsSorted(order)
	return a
}

func (a *across) hostName(member int) int32 { return a.self.HostOf[a.members.Rank(member)] }

func (a *across) hostOf(member int) int {
	return slices.IndexFunc(a.leaders, func(leader int32) bool { return a.hostName(int(leader)) == a.hostName(member) })
}

func (a *across) isNear(member int) bool { return a.self.LocalRanks[a.members.Rank(member)] >= 0 }

func (a *across) leads() bool { return a.local.me == 0 }

func (a *across) sendTo(member int, head, body []byte) {
	a.self.Messenger.Send(a.call, a.id, a.members.Rank(member), borrow.Hide(head), borrow.Hide(body))
}

func (a *across) receiveFrom(member int, dst []byte) {
	a.self.Messenger.Receive(a.call, a.local.waitKind(), a.isWorld, a.meeting(), a.members.Rank(member), borrow.Hide(dst))
}

// send and receive are between the leaders of hosts.
func (a *across) send(host int, head, body []byte) { a.sendTo(int(a.leaders[host]), head, body) }
func (a *across) receive(host int, dst []byte)     { a.receiveFrom(int(a.leaders[host]), dst) }

func resized[T any](b []T, n int) []T { return slices.Grow(b[:0], n)[:n] }

func foldAgreements(dst, a, b []byte) {
	*mem.As[agreement](dst) = mem.As[agreement](a).then(*mem.As[agreement](b))
}

// A merger combines the data of later hosts into that of earlier ones. A nil merger concatenates.
type merger func(earlier, later []byte)

// meet is a round across hosts. If the caller's host agrees on s, all of it calls
// prepare, and the leader's mine is its data. On return a leader's mine is that
// of all hosts merged, of the size in the agreement.
func (a *across) meet(s Signature, mine flags, prepare func(), merge merger) agreement {
	a.own.round++
	a.beginWaiting()
	local := a.local
	local.call, local.finalizing = a.call, s.What.kind() == Finalize
	v := agreement{first: s, firstRank: int32(a.self.Rank), otherRank: -1, flags: mine}
	if local.members.Size > 1 {
		c := combiner{foldAgreements, mem.SizeOf[agreement]()}
		bring(local, v)
		local.combiningRound(Signature{}, 0, c)
		local.combine(c, mem.BytesOf(&v), local.top, nil)
	}
	if cap(a.mine) > keepUpTo || cap(a.theirs) > keepUpTo {
		a.mine, a.theirs = nil, nil
	}
	a.mine = a.mine[:0]
	if v.agreed() && prepare != nil {
		prepare()
	}
	if a.leads() {
		v = a.confer(v, merge)
	}
	if local.members.Size > 1 {
		bring(local, v)
		local.round(Signature{}, 0)
		v = brought[agreement](local, 0)
	}
	a.endWaiting()
	if !v.agreed() {
		panic(a.disagreement(s, v))
	}
	return v
}

// An agreedHead is the short form of an agreement, which keeps a barrier within the smallest message of a fabric.
type agreedHead struct {
	first Signature
	// rest has from the top the size, the first rank, the flags, and a bit that is set if the whole agreement follows instead of data.
	rest uint64
}

const flagsShift, rankShift, sizeShift = 1, 8, 24

// This fails to compile if a rank does not fit.
var _ [1<<(sizeShift-rankShift) - job.MaxSize]struct{}

// sendAgreement sends the leader's data too.
func (a *across) sendAgreement(host int, v *agreement) {
	if !v.agreed() {
		a.send(host, mem.BytesOf(&agreedHead{rest: 1}), mem.BytesOf(v))
		return
	}
	head := agreedHead{v.first, uint64(v.size)<<sizeShift | uint64(v.firstRank)<<rankShift | uint64(v.flags)<<flagsShift}
	a.send(host, mem.BytesOf(&head), a.mine)
}

// receiveAgreement leaves the data in theirs.
func (a *across) receiveAgreement(host int) (v agreement) {
	var head agreedHead
	a.receive(host, mem.BytesOf(&head))
	if head.rest&1 != 0 {
		a.receive(host, mem.BytesOf(&v))
		a.theirs = a.theirs[:0]
		return v
	}
	v = agreement{first: head.first, firstRank: int32(uint16(head.rest >> rankShift)), otherRank: -1, flags: flags(uint8(head.rest) >> flagsShift), size: int(head.rest >> sizeShift)}
	a.theirs = resized(a.theirs, v.size)
	a.receive(host, a.theirs)
	return v
}

// confer is recursive doubling among the leaders, which takes one exchange for
// two hosts. Those beyond a power of two first pair up with a neighbour.
func (a *across) confer(v agreement, merge merger) agreement {
	tell := func(host int) {
		if !a.hasToldAhead {
			v.size = len(a.mine)
			a.sendAgreement(host, &v)
		}
		a.hasToldAhead = false
	}
	hear := a.receiveAgreement
	absorb := func(host int) {
		later := hear(host)
		if host < a.host {
			v, later, a.mine, a.theirs = later, v, a.theirs, a.mine
		}
		switch v = v.then(later); {
		case !v.agreed():
			a.mine = a.mine[:0]
		case merge == nil:
			a.mine = append(a.mine, a.theirs...)
		default:
			merge(a.mine, a.theirs)
		}
	}

	positions := 1
	for positions*2 <= len(a.leaders) {
		positions *= 2
	}
	pairs := len(a.leaders) - positions
	position, paired := max(a.host/2, a.host-pairs), a.host < 2*pairs
	if paired && a.host%2 == 1 {
		tell(a.host - 1)
		v = hear(a.host - 1)
		a.mine, a.theirs = a.theirs, a.mine
		return v
	}
	if paired {
		absorb(a.host + 1)
	}
	for bit := 1; bit < positions; bit *= 2 {
		partner := min(2*(position^bit), (position^bit)+pairs)
		tell(partner)
		absorb(partner)
	}
	if paired {
		tell(a.host + 1)
	}
	v.size = len(a.mine)
	return v
}

// tellAhead sends the first message of the next meet now, with the data that its prepare will give. It is for a group of two.
func (a *across) tellAhead(s Signature, data []byte) {
	a.mine = append(a.mine[:0], data...)
	a.sendAgreement(1-a.host, &agreement{first: s, firstRank: int32(a.self.Rank), otherRank: -1, size: len(data)})
	a.hasToldAhead = true
}

func (a *across) tell(s Signature, word uint64, mine flags) flags {
	a.told = slices.Grow(a.told[:0], a.members.Size)[:a.members.Size]
	return a.collect(s, mine, mem.BytesOf(&word), func(int) []byte { return mem.Bytes(a.told) })
}
