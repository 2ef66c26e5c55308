package scribe

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// lifeCheck is how often a PE that waits for the scribe looks whether it still lives.
const lifeCheck = 100 * time.Millisecond

// lastFlushTime bounds the wait for a PE that is stopped, or has died while others live.
const lastFlushTime = 2 * time.Second

// A Client is one PE's end of a desk. It is safe for concurrent use.
type Client struct {
	*Desk
	job  *job.Job
	kind Kind
	rank int

	ownLastFlushes atomic.Uint32 // this PE's share of the desk's, if it runs the scribe
}

// Attach returns nil if the job has no scribe of that kind.
func Attach(j *job.Job, k Kind, rank int) (*Client, error) {
	d, err := DeskOf(j, k)
	if err != nil || Role(d.role.Load()) == nobody {
		return nil, err
	}
	d.attached.Add(1)
	if Role(d.role.Load()) != InLauncher {
		err = j.Declare(job.RecordingPEs)
	}
	return &Client{Desk: d, job: j, kind: k, rank: rank}, err
}

// Flush returns once the file holds what this PE has recorded. Farside's launcher sees to that by itself.
func (c *Client) Flush() {
	if Role(c.role.Load()) == InLauncher {
		return
	}
	c.Await(&c.answered, c.asked.Add(1))
	if _, hasEnded := c.job.Ending(); hasEnded || c.job.State(c.rank) == job.Finalized {
		c.lastFlushes.Add(1)
		if c.runsScribe() {
			c.awaitLastFlushes(c.ownLastFlushes.Add(1) * c.attached.Load())
		}
	}
}

// Leave is the Flush of a process that exits, which need not have finalized.
func (c *Client) Leave() {
	c.exiting.Add(1)
	c.Flush()
}

func (c *Client) runsScribe() bool { return Role(c.role.Load()) == inPE+Role(c.rank) }

// awaitLastFlushes keeps this PE, and so the scribe, alive for the others of the host.
func (c *Client) awaitLastFlushes(goal uint32) {
	deadline := time.Now().Add(lastFlushTime)
	for c.lastFlushes.Load() < goal && c.job.IsPresent(job.RecordingPEs) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// scribeIsGone never holds under Farside's launcher, which no PE outlives.
func (c *Client) scribeIsGone() bool {
	return Role(c.role.Load()) != InLauncher && !c.runsScribe() && !c.job.IsPresent(c.kind.presence())
}

// Await wakes the scribe, and waits until it has moved a counter up to goal, or has died.
func (c *Client) Await(counter *atomic.Uint32, goal uint32) {
	atom.FullFence()
	c.Ring()
	for seen := counter.Load(); int32(seen-goal) < 0 && !c.forsaken.Load(); seen = counter.Load() {
		sys.Sleep(counter, seen, lifeCheck)
		if counter.Load() == seen && c.scribeIsGone() && !c.forsaken.Swap(true) {
			fmt.Fprintf(os.Stderr, "shmem: PE %d: the %v is incomplete: the process that writes it is gone\n", c.rank, c.kind)
		}
	}
}
