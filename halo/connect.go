package halo

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/farside/farside/shmem"
)

const (
	// A smaller transfer is quickest as one put with its signal.
	pieceBytes = 8 << 10
	// Between hosts, to wait for an announcement takes longer than to copy less than this.
	leastFarLanding = 256 << 10
	// Shorter runs of ghosts share too many of their cache lines with their owner's cells to be worth landing.
	shortestLanding = 128
	// Processors fetch cache lines in pairs.
	lineBytes = 128
)

// cellsIn returns how many cells fill so many bytes, and at least 1.
func cellsIn[T any](bytes int) int { return max(bytes/max(int(reflect.TypeFor[T]().Size()), 1), 1) }

func isWorthLanding[T any](ghosts *selection, isNear bool) bool {
	if !isNear {
		return ghosts.isOneRun() && ghosts.size >= cellsIn[T](leastFarLanding)
	}
	return ghosts.size >= cellsIn[T](pieceBytes) && ghosts.size/ghosts.runs() >= cellsIn[T](shortestLanding)
}

// connect is collective. It makes a channel to the neighbours, which are in the order of their ranks. Reports name its waits
// after the method. MayLand says that what comes in replaces the cells.
func (e *exchanger[T]) connect(method string, neighbours []neighbour, mayLand bool) (*channel[T], error) {
	pe, world := e.pe, e.pe.World()
	c := &channel[T]{base: &e.base, method: method, cells: e.cells, links: make([]link[T], len(neighbours))}
	labelled := func(awaited string, rank int) context.Context {
		return shmem.WithLabel(context.Background(), e.kind+"."+method, fmt.Sprintf(awaited, rank))
	}
	ends := make([][]end, pe.Size())
	line, piece := cellsIn[T](lineBytes), cellsIn[T](pieceBytes)
	inboxes, buffer := 0, piece
	for i, n := range neighbours {
		isNear := world.Translate(n.rank, pe.Host()) >= 0
		l := link[T]{neighbour: n, isPiecewise: isNear && n.out.size >= piece, theirCells: e.memory.On(n.rank)}
		l.forValues, l.forStart = labelled("the values of PE %d", n.rank), labelled("PE %d to catch up", n.rank)
		l.mine = end{link: i, inbox: inboxes, room: (n.in.size + line - 1) / line * line}
		l.mine.isOpen, l.staged = mayLand && isWorthLanding[T](&n.in, isNear), n.out.packedAt(0)
		if !l.isPiecewise && !n.out.isOneRun() {
			buffer = max(buffer, n.out.size)
		}
		c.links[i], ends[n.rank] = l, []end{l.mine}
		inboxes += 2 * l.mine.room
	}
	ends = shmem.Exchange(world, ends)
	for i := range c.links {
		c.links[i].theirs = ends[c.links[i].rank][0]
	}
	c.buffer = make([]T, buffer)
	var err error
	if c.inboxes, err = alloc[T](&e.base, inboxes); err != nil {
		return nil, err
	}
	if c.signals, err = alloc[uint64](&e.base, 2*signalSpacing*len(neighbours)); err != nil {
		return nil, err
	}
	if c.starts, err = alloc[uint64](&e.base, len(neighbours)); err != nil {
		return nil, err
	}
	c.needed, c.isSent = make([]uint64, c.starts.Len()), slices.Repeat([]bool{true}, c.starts.Len())
	e.channels = append(e.channels, c)
	return c, nil
}
