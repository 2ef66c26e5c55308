package bench

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/access"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

const (
	rounds  = 5
	arrays  = 16
	medium  = 200000
	scatter = small / 8
)

// A setting is where one-sided calls go. Call i goes to array i % arrays, which may all be one.
type setting struct {
	context *shmem.Context
	own     []int64
	arrays  [arrays]*shmem.Array[int64]
	shared  [arrays]*upc.Array[int64] // each with one block on each PE
	views   [arrays]access.View       // of the peer's copies
}

func (s *setting) array(i int) *shmem.Array[int64] { return s.arrays[uint(i)%arrays] }

type sweep struct {
	pe            *shmem.PE
	peer          int
	isFirst       bool // PE 0 makes the one-sided calls, and reports
	isFar         bool // the job spans hosts
	divisor       int
	ball          *shmem.Array[int64] // of ping_pong
	strokes       int64
	lock          *shmem.Lock
	domain        *upc.Domain[int64]
	ofOtherThread *setting // nil without Threads
	source, dest  []float64
}

// newSetting has so many different arrays, each of the given size.
func (w *sweep) newSetting(name string, different, bytes int) *setting {
	s := &setting{own: slices.Repeat([]int64{1}, rooms[name]/8)}
	for i := range arrays {
		if i >= different {
			s.arrays[i], s.shared[i], s.views[i] = s.arrays[0], s.shared[0], s.views[0]
			continue
		}
		s.arrays[i], s.shared[i] = must.Get(shmem.Alloc[int64](w.pe, bytes/8)), must.Get(upc.Alloc[int64](w.pe, w.pe.Size()*bytes/8, upc.Blocked))
		clear(s.arrays[i].Local())
		clear(s.shared[i].Local())
		theirs, _ := s.arrays[i].On(w.peer).Direct() // between hosts, package access has nothing to reach
		s.views[i] = access.ViewOf(theirs)
	}
	return s
}

func (w *sweep) onContext(s setting) *setting {
	s.context = w.pe.NewContext()
	return &s
}

// keepBusy has another goroutine make a family's calls until stop is called.
func (w *sweep) keepBusy(f family, words int) (stop func()) {
	var started, over atomic.Bool
	var running sync.WaitGroup
	running.Go(func() {
		for started.Store(true); !over.Load(); {
			f.body(w, w.ofOtherThread, words, 1000)
		}
	})
	for !started.Load() {
		runtime.Gosched()
	}
	return func() {
		over.Store(true)
		running.Wait()
	}
}

// callsFar returns how many calls to another host take a few milliseconds.
func (w *sweep) callsFar(f family, s *setting, words int) int {
	for n := 2; ; n *= 2 {
		start := time.Now()
		f.body(w, s, words, n)
		w.pe.Quiet()
		if time.Since(start) > time.Millisecond && n > 2 {
			return n
		}
	}
}

// fits leaves out the rows that would take minutes between hosts, and the collectives that outgrow their buffers on many PEs.
func (w *sweep) fits(r row) bool {
	if w.isFar && (r.kind == strided || r.name == "alltoalls") && r.bytes > 2<<10 {
		return false
	}
	if r.name == "first_touch" && (w.isFar || r.bytes < largest) { // it keeps what it allocates
		return false
	}
	return r.kind != together || w.pe.Size()*r.bytes <= 2*largest
}

func (w *sweep) callsInRound(r row, s *setting) int {
	n := 2 + 8<<20/(r.bytes+512)
	switch r.kind {
	case strided:
		n = 2 + 1<<20/(r.bytes+512)
	case meeting, together:
		n = 2 + 8<<20/(r.bytes+8192)
	}
	if w.isFar {
		n = 2 + n/16
		if r.kind < meeting && w.isFirst {
			n = w.callsFar(r.family, s, r.bytes/8)
		}
	}
	return max(n/w.divisor, 1)
}

// A Result is the time of one call, in the best of a row's rounds.
type Result struct {
	Name        string
	Calls       int // in a round
	Nanoseconds float64
}

func (w *sweep) measure(r row, s *setting) Result {
	n, best := w.callsInRound(r, s), math.Inf(1)
	if w.ofOtherThread != nil {
		defer w.keepBusy(r.family, r.bytes/8)()
	}
	for range rounds {
		if w.ofOtherThread == nil {
			w.pe.Barrier()
		}
		start := time.Now()
		if r.kind >= meeting || w.isFirst {
			r.body(w, s, r.bytes/8, n)
		}
		w.pe.Quiet()
		best = min(best, float64(time.Since(start))/float64(n))
	}
	return Result{r.String(), n, best}
}

// newSettings also makes that of the other thread, if there is one.
func (w *sweep) newSettings(threads bool) map[string]*setting {
	many := w.newSetting("many", arrays, medium)
	if threads {
		runtime.GOMAXPROCS(2) // more than its share, as the other PE sleeps
		w.ofOtherThread = w.onContext(*w.newSetting("many", arrays, medium))
		return map[string]*setting{"context": w.onContext(*many)}
	}
	return map[string]*setting{"one": w.newSetting("one", 1, largest), "many": many, "small": w.newSetting("small", arrays, small), "context": w.onContext(*many)}
}

// Run times the rows, and reports each on PE 0. It is collective, and what it allocates stays until the job ends.
func Run(pe *shmem.PE, o Options, report func(Result)) error {
	if pe.Size() < 2 || familiesOf[o.Package] == nil {
		return fmt.Errorf("the sweep needs at least 2 PEs and one of its packages, not %d and %q", pe.Size(), o.Package)
	}
	w := &sweep{pe: pe, peer: (pe.Rank() + 1) % pe.Size(), isFirst: pe.Rank() == 0, isFar: pe.Host().Size() < pe.Size(), divisor: max(o.Divisor, 1)}
	w.lock = must.Get(shmem.NewLock(pe))
	w.domain = must.Get(upc.NewDomain[int64](pe, upc.Get|upc.Set|upc.Add|upc.Or|upc.CSwap))
	w.source, w.dest = must.Get(shmem.Alloc[float64](pe, largest/4)).Local(), must.Get(shmem.Alloc[float64](pe, largest/4)).Local()
	settings := w.newSettings(o.Threads)
	w.ball = must.Get(shmem.Alloc[int64](pe, 1))
	if o.Threads && !w.isFirst {
		return nil
	}
	for range max(o.Count, 1) {
		for _, r := range o.rows() {
			if !w.fits(r) {
				continue
			}
			result := w.measure(r, settings[r.setting])
			if w.isFirst {
				report(result)
			}
		}
	}
	return nil
}
