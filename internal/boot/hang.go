package boot

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/wait"
)

// A hangWatcher does what Farside's launcher would, in a job without it. The
// first PE of each host watches that host. When all of PE 0's are stuck, it asks the other hosts.
type hangWatcher struct {
	process *Process
	watch   *hang.Watch
	rank    int
	leaders []int // the first PEs of the other hosts

	running, stuck atomic.Bool
}

// newHangWatcher returns nil if another process watches this PE.
func newHangWatcher(p *Process, s membership) *hangWatcher {
	if p.supervised || s.hostOf == nil && s.rank != 0 || s.hostOf != nil && int(s.hostOf[s.rank]) != s.rank {
		return nil
	}
	h := &hangWatcher{process: p, rank: s.rank}
	h.watch = hang.NewWatch(s.job, func(rank int) bool { return s.hostOf == nil || int(s.hostOf[rank]) == s.rank })
	for rank, leader := range s.hostOf {
		if int(leader) == rank && s.rank == 0 && rank != 0 {
			h.leaders = append(h.leaders, rank)
		}
	}
	s.job.PEInfo(s.rank).Asked.Store(1) // so that even the slowest loop of tests starts it
	return h
}

// start watches for as long as this PE waits. A goroutine that stayed would
// keep Go from noticing when all of the program's own are asleep.
func (h *hangWatcher) start() {
	if h.running.Swap(true) {
		return
	}
	wait.Go(func() {
		defer h.running.Store(false)
		for waits := true; waits; waits = h.watch.Waits(h.rank) {
			time.Sleep(hang.Interval)
			h.stuck.Store(h.watch.Look())
			if h.stuck.Load() && h.rank == 0 {
				h.respond()
			}
		}
		h.stuck.Store(false)
	})
}

// explain returns what the PEs of this host are doing, or nothing unless they are stuck.
func (h *hangWatcher) explain() []byte {
	if h == nil || !h.stuck.Load() {
		return nil
	}
	text, _ := json.Marshal(h.watch.Sight()) // it holds only numbers and strings
	return text
}

func (h *hangWatcher) respond() {
	sight, began := h.watch.Sight(), time.Now()
	for i, leader := range h.leaders {
		var theirs map[int]hang.Sighting
		if json.Unmarshal(h.process.Network.Inquire(leader), &theirs) != nil {
			slices.Reverse(h.leaders[:i+1]) // it is likely to be the one that runs next time too
			return
		}
		maps.Copy(sight, theirs)
	}
	if time.Since(began) > hang.Patience/2 { // the answers may not have held at one time
		return
	}
	fmt.Fprint(os.Stderr, h.watch.Respond(sight))
}
