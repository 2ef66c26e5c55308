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
	gaveWay      atomic.Bool
	deadline     sync.Once

	// Usually one clean-up runs at a time. It puts its mark here, and needs no lock.
	first     atomic.Uint64 // its goroutine, or zero
	firstTeam uint64        // belongs to that goroutine

	mu        sync.Mutex
	others    []mark  // the other clean-ups that are running
	postponed []*step // in order; each stays until it has run
	reports   int     // how many of those the PEInfo counts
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
	if t.gaveWay.Load() {
		return
	}
	own := mark{callers.Running(), team}
	defer t.leave(own, t.enter(own))
	t.RunPostponed(team)
	cleanUp()
}

// count adds to the clean-ups that other PEs wait for before they end the job.
func (t *Tracker) count(n int) { t.Job.PEInfo(t.Rank).CleanUps.Add(uint32(n)) }

func (t *Tracker) enter(own mark) (isFirst bool) {
	t.count(1)
	if t.first.CompareAndSwap(0, own.goroutine) {
		t.firstTeam = own.team
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.others = append(t.others, own)
	return false
}

func (t *Tracker) leave(own mark, isFirst bool) {
	if isFirst {
		atom.StoreRelease64(&t.first, 0) // pairs with the swap in enter
	} else {
		t.mu.Lock()
		i := slices.Index(t.others, own)
		t.others = slices.Delete(t.others, i, i+1)
		t.mu.Unlock()
	}
	t.count(-1)
	if t.gaveWay.Load() {
		if cause := recover(); cause != (givingWay{}) {
			KeepPanicking(cause)
		}
	}
}

// countReports follows a change to the postponed steps.
func (t *Tracker) countReports() {
	reports := 0
	for _, s := range t.postponed {
		if s.isReport && s.runner == 0 { // the program has made no call since it gave way
			reports++
		}
	}
	t.count(reports - t.reports)
	t.reports = reports
}

// markOf returns the mark of a clean-up that the calling goroutine is in.
func (t *Tracker) markOf(goroutine uint64) (mark, bool) {
	if t.first.Load() == goroutine {
		return mark{goroutine, t.firstTeam}, true
	}
	if i := slices.IndexFunc(t.others, func(m mark) bool { return m.goroutine == goroutine }); i >= 0 {
		return t.others[i], true
	}
	return mark{}, false
}

// GiveWay returns only if the caller is in no clean-up. Otherwise it dooms the job, postpones report, and has Run return.
func (t *Tracker) GiveWay(doom string, report func()) {
	t.mu.Lock()
	own, isInside := t.markOf(callers.Running())
	if !isInside {
		t.mu.Unlock()
		return
	}
	t.gaveWay.Store(true)
	t.postponed = slices.DeleteFunc(t.postponed, func(s *step) bool { return !s.isReport && s.runner == 0 })
	t.add(&step{mark: own, run: report, isReport: true})
	t.countReports()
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
