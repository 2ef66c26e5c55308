// Package cleanup lets a Go program's own failure past the collective calls that it defers: Free, Destroy and Finalize.
//
// A deferred clean-up may run because this PE alone is failing, while the others are anywhere. It is still a barrier, except in two cases.
//
// If it can see a panic, it is postponed, and the panic goes on.
//
// It cannot see a returned error. But if the job turns out to be doomed, as by a mismatch of collectives, it gives way: it
// returns, and the report of the doom is postponed. The program's error, if there is one, then ends the job first.
//
// What was postponed runs before that goroutine's next collective or blocking call, or any goroutine's next collective on that team.
// Only a collective runs it while the panic is still under way.
package cleanup

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/host/job"
)

// longestDoom ends a doomed job whose program neither fails nor makes another call that would report the doom.
const longestDoom = 10 * time.Second

// A Tracker follows the clean-ups of one PE.
type Tracker struct {
	Job  *job.Job
	Rank int
	// Main is the callers.Running of the goroutine whose end is the end of the PE, or zero.
	Main atomic.Uint64

	anyPostponed atomic.Bool
	deadline     sync.Once

	mu        sync.Mutex
	inside    []mark  // the clean-ups that are running
	postponed []*step // in order; each stays until it has run
	gaveWay   bool
}

type mark struct{ goroutine, team uint64 }

// givingWay is the panic that unwinds a clean-up.
type givingWay struct{}

// KeepPanicking is deferred by a clean-up, with the result of its recover. No panic of the clean-up's own can then hide the program's.
func KeepPanicking(cause any) {
	if cause != nil {
		panic(cause)
	}
}

// Run runs a clean-up on a team. Once one has given way, it does nothing.
func (t *Tracker) Run(team uint64, cleanUp func()) {
	own := mark{callers.Running(), team}
	if t.enter(own) {
		defer t.leave(own)
		t.RunPostponed(team)
		cleanUp()
	}
}

func (t *Tracker) enter(own mark) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.gaveWay {
		t.inside = append(t.inside, own)
		t.publish()
	}
	return !t.gaveWay
}

func (t *Tracker) leave(own mark) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := len(t.inside) - 1
	t.inside[slices.Index(t.inside, own)] = t.inside[last]
	t.inside = t.inside[:last]
	t.publish()
	if t.gaveWay {
		if cause := recover(); cause != (givingWay{}) {
			KeepPanicking(cause)
		}
	}
}

func (t *Tracker) publish() {
	count := len(t.inside)
	for _, s := range t.postponed {
		if s.isReport && s.runner == 0 { // the program has made no call since it gave way
			count++
		}
	}
	atom.StoreRelease32(&t.Job.PEInfo(t.Rank).CleanUps, uint32(count))
}

// GiveWay returns only if the caller is in no clean-up. Otherwise it dooms the job, postpones report, and has Run return.
func (t *Tracker) GiveWay(doom string, report func()) {
	t.mu.Lock()
	i := slices.IndexFunc(t.inside, func(m mark) bool { return m.goroutine == callers.Running() })
	if i < 0 {
		t.mu.Unlock()
		return
	}
	t.gaveWay = true
	t.postponed = slices.DeleteFunc(t.postponed, func(s *step) bool { return !s.isReport && s.runner == 0 })
	t.add(&step{mark: t.inside[i], run: report, isReport: true})
	t.mu.Unlock()
	t.Doom(doom)
	panic(givingWay{})
}

// Doomed returns why the job must end, or "". A blocked clean-up asks now and then.
func (t *Tracker) Doomed() string {
	if t.Main.Load() == callers.Running() && callers.IsExiting() { // as after t.Fatal
		return Stopped(t.Rank)
	}
	return t.Job.Doom()
}

// Stopped is the message for a PE whose main goroutine has called runtime.Goexit.
func Stopped(rank int) string {
	return "shmem: PE " + strconv.Itoa(rank) + ": its goroutine was stopped"
}

// Doom has every clean-up of this host give way, and makes sure that the job ends.
func (t *Tracker) Doom(message string) {
	t.Job.SetDoom(message)
	t.deadline.Do(func() {
		time.AfterFunc(longestDoom, func() { t.Job.End(job.Ending{Rank: t.Rank, Status: 1, Message: cmp.Or(t.Job.Doom(), message)}) })
	})
}
