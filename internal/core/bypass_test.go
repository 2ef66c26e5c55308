package core_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/internal/transport/observed"
	"github.com/farside/farside/shmem"
)

// A tiring tool counts atomics, and has seen enough after a few.
type tiring struct {
	pe   *core.PE
	seen *atomic.Int64
}

func (tiring) Note(event.Step)            {}
func (tiring) Touch(event.Access, []byte) {}

func (t tiring) Begin(c event.Call) event.Ender {
	if c.Category == event.Atomic && t.seen.Add(1) > 100 {
		t.pe.Bypass()
	}
	return nil
}

func TestBypassedBlocksTakeTheirFastPaths(t *testing.T) {
	const size, goroutines, calls = 3, 2, 3000
	for _, hostOf := range []func(int) int{nil, func(rank int) int { return rank / 2 }} {
		var seen atomic.Int64
		install := func(pe *core.PE) { observed.Install(pe, tiring{pe, &seen}) }
		testpes.Run(t, size, inprocess.Options{HostOf: hostOf, Install: install}, func(pe *shmem.PE) {
			a := must.Get(shmem.Alloc[int](pe, 1))
			var all sync.WaitGroup
			for range goroutines {
				all.Go(func() {
					for i := range calls {
						shmem.Inc(a.On(i%size), 0)
					}
				})
			}
			all.Wait()
			pe.Barrier()
			if got := a.Local()[0]; got != goroutines*calls {
				t.Errorf("PE %d has %d", pe.Rank(), got)
			}
		})
		// Between hosts, an atomic also takes the transport whenever its outbox is closed. Under the race detector, all do.
		if !race.Enabled && (hostOf == nil && seen.Load() > 200 || seen.Load() > size*goroutines*calls*2/3) {
			t.Errorf("the tool saw %d atomics", seen.Load())
		}
	}
}
