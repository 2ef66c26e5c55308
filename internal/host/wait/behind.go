package wait

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/sys"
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

// hasPsForAll reports whether the program, the transport's thread and each worker can keep a P. The caller is a worker.
func (pe *Waiter) hasPsForAll() bool {
	others := 1
	if pe.poller != nil {
		others++
	}
	return runtime.GOMAXPROCS(0) >= others+len(*pe.workers.Load())
}

// Rest is sys.Sleep within Behind. It keeps the P at first if it may, since Go's monitor wakes dozens of times after it has taken one.
func (pe *Waiter) Rest(word *atomic.Uint32, seen uint32, timeout time.Duration) {
	if pe.solitary() && pe.hasPsForAll() {
		sys.Doze(word, seen, min(timeout, longestDoze))
		timeout -= longestDoze
	}
	if timeout > 0 && word.Load() == seen {
		sys.Sleep(word, seen, timeout)
	}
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
