package boot

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Where Farside's launcher has a node on each host, the PEs put their cards in the directory, and the nodes carry them to each other.

// A Courier is a host's directory, as the launcher's node sees it.
type Courier struct {
	directory
	posted *atomic.Uint32 // how many cards this host's PEs have filled in; the node sleeps on it
}

// OpenCourier is called by the node and by each of its PEs.
func OpenCourier(j *job.Job) (c Courier, err error) {
	if c.directory, err = openDirectory(j); err != nil {
		return c, err
	}
	size := mem.SizeOf[atomic.Uint32]()
	offset, err := j.Named(job.Name{directoryName, 1}, size)
	if err != nil {
		return c, err
	}
	piece, err := j.Bytes(offset, size)
	if err == nil {
		c.posted = mem.As[atomic.Uint32](piece)
	}
	return c, err
}

// Collect waits for the cards of this host's PEs, and returns them by rank. It returns nil if ctx ends first.
func (c Courier) Collect(ctx context.Context, ranks []int) map[int][]byte {
	defer context.AfterFunc(ctx, c.post)()
	for seen := c.posted.Load(); int(seen) < len(ranks) && ctx.Err() == nil; seen = c.posted.Load() {
		sys.Sleep(c.posted, seen, time.Hour)
	}
	if ctx.Err() != nil {
		return nil
	}
	cards := map[int][]byte{}
	for _, rank := range ranks {
		cards[rank] = mem.BytesOf(new(c.directory[rank].card))
	}
	return cards
}

func (c Courier) post() {
	c.posted.Add(1) // publishes the card; pairs with the load in Collect
	sys.Wake(c.posted)
}

// Deliver fills in the cards of other hosts. The caller then rings the PEs' doorbells.
func (c Courier) Deliver(cards map[int][]byte) {
	for rank, raw := range cards {
		if !c.directory[rank].filled.Load() {
			var far card
			copy(mem.BytesOf(&far), raw)
			c.fill(rank, far)
		}
	}
}

func nodeMembership(j *job.Job, rank int, hostOf []int32) (membership, error) {
	s := membership{job: j, rank: rank, hostOf: hostOf}
	for _, host := range hostOf {
		if host != hostOf[rank] {
			s.elsewhere++
		}
	}
	c, err := OpenCourier(j)
	if err != nil {
		return s, err
	}
	settings, _ := env.Read() // Init reports a bad one, in one line for the job
	s.endpoint = listenSupervised(rank, settings, settings.Network)
	if s.endpoint.failure != nil {
		return s, nil
	}
	s.endpoint.directory = c.directory
	if c.directory[rank].filled.Load() {
		return s, errors.New("another process has joined the job as this PE")
	}
	c.fill(rank, s.endpoint.card)
	c.post()
	return s, nil
}

// awaitCards returns once the directory is full. It ends the job if the PEs cannot work together.
func (e *endpoint) awaitCards(call string, pe *core.PE) {
	e.endIfFailed(pe)
	filled := 0
	isFull := func() bool {
		for filled < len(e.directory) && e.directory[filled].filled.Load() {
			filled++
		}
		return filled == len(e.directory)
	}
	describe := func() (string, job.Meeting) { return "for all PEs to join", job.Meeting{} }
	_ = pe.Waiter().Until(&wait.Call{Name: call}, isFull, describe, func(time.Duration) string { // it has no context to fail with
		for rank := range e.directory {
			if pe.Job().Exited(rank) {
				return fmt.Sprintf("PE %d exited without making this call", rank)
			}
		}
		return ""
	})
	if err := e.checkCards(); err != nil {
		pe.End(1, pe.Faultf(call, "%w", err).Error())
	}
}

func (e *endpoint) checkCards() error {
	for rank := range e.directory {
		if c := &e.directory[rank].card; c.Version != e.card.Version {
			_, err := decodeCard(c.encode(), rank, &e.card)
			return err
		}
	}
	return e.agreeOnCarrier()
}
