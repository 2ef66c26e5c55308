package halo

import (
	"context"
	"slices"

	"github.com/farside/farside/shmem"
)

// A channel moves the same cells between the same PEs, in rounds that count from 1.
//
// A sender puts a round's values in one of two inboxes of the receiver's, and then signals. So it may send round r once the receiver
// has started round r-1. If it also receives from that PE, it knows so already. Otherwise the receiver announces each start.
//
// A receiver also announces its starts if the values are many. A sender that sees the announcement in time
// lands them in the ghosts themselves, which spares a copy.
type channel[T any] struct {
	*base
	method  string // that errors and reports name
	cells   []T
	links   []link[T]
	round   uint64
	inboxes *shmem.Array[T]
	signals *shmem.Array[uint64]
	// starts has a word for each link, which counts the rounds that its PE has announced.
	starts *shmem.Array[uint64]
	needed []uint64 // of each of those, before this round's values may leave
	isSent []bool
	buffer []T
}

// A neighbour is a PE with which the caller trades cells. It may be the caller itself.
type neighbour struct {
	rank    int
	out, in selection
	landing []stripe // where each stripe of out belongs among the neighbour's cells
}

// An end is what one PE tells the other of a link.
type end struct {
	link        int // its place among that PE's links
	inbox, room int // where the first inbox starts, and how far the second is from it
	isOpen      bool
}

type link[T any] struct {
	neighbour
	mine, theirs end
	isPiecewise  bool     // large, and on this host
	staged       []stripe // where each stripe of out lies in an inbox
	theirCells   shmem.Remote[T]
	// These label the waits for the neighbour.
	forValues, forStart context.Context
}

// An arrival signal has a cache line of its own. It holds twice the round, plus one if the values have landed.
const signalSpacing = 16

func (e end) signalOf(round uint64) int { return (2*e.link + int(round%2)) * signalSpacing }
func (e end) inboxOf(round uint64) int  { return e.inbox + int(round%2)*e.room }

// start sends a round's values. If the caller will finish at once, it waits for the chance to land them at any PE that it must hear from anyway.
func (c *channel[T]) start(willFinish bool) {
	c.round++
	for i := range c.links {
		if l := &c.links[i]; l.mine.isOpen || l.out.size == 0 {
			shmem.Inc(c.starts.On(l.rank), l.theirs.link)
		}
	}
	unsent := 0
	for i := range c.links {
		l := &c.links[i]
		c.needed[i] = 0
		if l.in.size == 0 && c.round > 2 {
			c.needed[i] = c.round - 1
		} else if l.in.size > 0 && l.theirs.isOpen && willFinish {
			c.needed[i] = c.round
		}
		if c.isSent[i] = c.needed[i] == 0; !c.isSent[i] {
			unsent++
		} else if l.out.size > 0 {
			c.send(l)
		}
	}
	for range unsent { // in any order, so that no PE waits for one that it does not read from
		label := c.links[slices.Index(c.isSent, false)].forStart
		i, _ := shmem.WaitUntilAnyVectorContext(label, c.starts, c.isSent, shmem.GE, c.needed)
		c.checkReached(&c.links[i], c.startsOf(&c.links[i]), c.needed[i])
		c.isSent[i] = true
		c.send(&c.links[i])
	}
}

func (c *channel[T]) startsOf(l *link[T]) uint64 {
	return shmem.LoadAcquire(c.starts.On(c.pe.Rank()), l.mine.link)
}

func (c *channel[T]) send(l *link[T]) {
	at, signal := l.theirs.inboxOf(c.round), l.theirs.signalOf(c.round)
	dst, to, news := c.inboxes.On(l.rank).Slice(at, at+l.out.size), l.staged, 2*c.round
	if l.theirs.isOpen && c.startsOf(l) == c.round {
		dst, to, news = l.theirCells, l.landing, news+1
	}
	if !l.isPiecewise {
		dst.PutSignal(to[0].start, pack(c.buffer, c.cells, &l.out), c.signals, signal, shmem.SignalSet, news)
		return
	}
	c.putPieces(dst, to, &l.out)
	c.pe.Fence()
	shmem.Store(c.signals.On(l.rank), signal, news)
}

// putPieces moves cells with no more of a buffer than stays in the first cache.
func (c *channel[T]) putPieces(dst shmem.Remote[T], to []stripe, from *selection) {
	for i, s := range from.stripes {
		dst.PutBlocks(to[i].start, to[i].stride, c.cells[s.start:], s.stride, s.length, s.count)
	}
	for done, most := 0, cellsIn[T](pieceBytes); done < len(from.indices); done += most {
		piece := c.buffer[:min(most, len(from.indices)-done)]
		gather(piece, c.cells, from.indices[done:][:len(piece)])
		dst.Put(to[0].start+done, piece)
	}
}

// receive waits for this round's values on a link. It returns nil if they have landed.
func (c *channel[T]) receive(l *link[T]) []T {
	if l.in.size == 0 {
		return nil
	}
	news, _ := shmem.WaitUntilContext(l.forValues, c.signals, l.mine.signalOf(c.round), shmem.GE, 2*c.round)
	c.checkReached(l, news, 2*c.round)
	if news&1 != 0 {
		return nil
	}
	values := c.inboxes.Local()[l.mine.inboxOf(c.round):][:l.in.size]
	if len(l.in.stripes) > 0 && !l.in.isOneRun() && len(values) <= cellsIn[T](pieceBytes) {
		return c.buffer[:copy(c.buffer, values)] // one long copy fetches the lines from the sender's cache together, and short ones in turn
	}
	return values
}
