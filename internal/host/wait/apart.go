package wait

import (
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
)

const (
	// Up to so many waits do not spin, once the peer has been found on the same core.
	spinPause = 128
	// The pause between a PE's moves doubles while they come one after the other, as the other cores may be busy.
	shortestMovePause = 100 * time.Microsecond
	longestMovePause  = 4 * time.Second
)

// calm is added to the time without a move after which the pause is short again.
const calm = 50 * time.Millisecond

// SetHome says where the PE may move itself to.
func (pe *Waiter) SetHome(home sys.Home) { pe.home.Store(&home) }

// noteYield follows a wait that ended with a yield. If that gave the core away, the peer is probably on it. The kernel
// often starts or wakes two PEs on one core, and takes tens of milliseconds to part them. So one of them moves by itself.
func (pe *Waiter) noteYield(switched bool) {
	atom.StoreRelease32(&pe.info.SpinsToSkip, 0)
	if !switched {
		return
	}
	pause, since := time.Duration(pe.movePause.Load()), sys.Now()-time.Duration(pe.lastMove.Load())
	if since < pause || !pe.job.MeetsOn(sys.CPU(), pe.rank) {
		atom.StoreRelease32(&pe.info.SpinsToSkip, spinPause)
		return
	}
	if pause == 0 || since > 8*pause+calm {
		pause = shortestMovePause
	}
	pe.home.Load().LeaveCPU()
	pe.movePause.Store(int64(min(2*pause, longestMovePause)))
	pe.lastMove.Store(int64(sys.Now()))
}
