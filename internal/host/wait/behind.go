package wait

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// behind knows the goroutines that work behind the program's back.
type behind struct {
	listing     sync.Mutex
	workers     atomic.Pointer[[]uint64] // their callers.Running, or nil if there are none
	waitsBehind atomic.Int32
}

// Behind runs f, whose waits are not the program's. They sleep at once, since the program needs the
// core. They run no errands and no movers, and do not make the PE count as blocked.
func (pe *Waiter) Behind(f func()) {
	self := callers.Running()
	pe.relist(func(workers []uint64) []uint64 { return append(workers, self) })
	defer pe.relist(func(workers []uint64) []uint64 {
		return slices.DeleteFunc(workers, func(worker uint64) bool { return worker == self })
	})
	f()
}

func (b *behind) relist(change func([]uint64) []uint64) {
	b.listing.Lock()
	defer b.listing.Unlock()
	var workers []uint64
	if old := b.workers.Load(); old != nil {
		workers = slices.Clone(*old)
	}
	if workers = change(workers); len(workers) == 0 {
		b.workers.Store(nil)
	} else {
		b.workers.Store(&workers)
	}
}

func (b *behind) isBehind() bool {
	workers := b.workers.Load()
	return workers != nil && slices.Contains(*workers, callers.Running())
}

// WaitsBehind reports whether a wait within Behind is under way.
func (pe *Waiter) WaitsBehind() bool { return pe.waitsBehind.Load() > 0 }

// pollBehind takes the place of spinning. Its Attend has the transport's thread serve the links between the program's calls.
func (w *Call) pollBehind() (traffic bool) {
	if w.pe.poller == nil || w.Near || w.allPolls > 0 {
		return false
	}
	w.allPolls, w.polling = 1, true
	w.pe.poller.Attend()
	return w.pe.poller.Poll(false)
}
