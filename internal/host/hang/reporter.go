package hang

import (
	"math/bits"
	"sync"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/host/job"
)

// A Reporter is a PE's own side of this package. It shows the PE's blocked calls in the control file, where a Watch reads them.
type Reporter struct {
	job        *job.Job
	rank       int
	info       *job.PEInfo
	namesLines bool
	idleness

	mu        sync.Mutex
	asleep    int  // blocked calls that have begun to sleep
	rowsTaken uint // on the PE's activity table, a bit for each
}

// NewReporter returns the Reporter of a PE. Only a Go program's lines can be named.
func NewReporter(j *job.Job, rank int, namesLines bool) *Reporter {
	r := &Reporter{job: j, rank: rank, info: j.PEInfo(rank), namesLines: namesLines}
	r.lastNote.Store(int64(-noteEvery))
	return r
}

// A Blocked is what a Reporter keeps of one blocked call.
type Blocked struct {
	line  string // of the caller, once it has been shown
	row   int    // on the PE's activity table, or zero
	stall *stall
}

// BeginSleeping names a call for the launcher's message, should the PE die in it. EndSleeping follows.
func (r *Reporter) BeginSleeping(call string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.asleep++; r.asleep == 1 { // a wait within a wait leaves the outer name
		r.info.SetCall(call)
	}
}

// EndSleeping takes back all that was shown of a call.
func (r *Reporter) EndSleeping(b *Blocked) {
	r.setStalled(b, NotStalled)
	r.mu.Lock()
	defer r.mu.Unlock()
	if b.row != 0 {
		r.post(b.row, job.Activity{})
		r.rowsTaken &^= 1 << b.row
	}
	if r.asleep--; r.asleep == 0 {
		r.info.SetCall("")
	}
}

// Show says what a sleeping call waits for, unless the activity table is full.
func (r *Reporter) Show(b *Blocked, call string, describe func() (detail string, m job.Meeting)) {
	if b.row == 0 && !r.takeRow(b) {
		return
	}
	detail, m := describe()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.post(b.row, job.Activity{Call: call, Line: b.line, Detail: detail, Meeting: m})
}

func (r *Reporter) takeRow(b *Blocked) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	free := bits.TrailingZeros(^(r.rowsTaken | 1<<job.PollRow))
	if free >= len(job.ActivityTable{}) {
		return false
	}
	b.row, b.line, r.rowsTaken = free, r.caller().Line(), r.rowsTaken|1<<free
	return true
}

// ShowPoll is Show for a test that has failed.
func (r *Reporter) ShowPoll(call, detail string) {
	a := job.Activity{Call: call, Line: r.caller().Line(), Detail: detail}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.post(job.PollRow, a)
}

func (r *Reporter) post(row int, a job.Activity) {
	if activityTable, err := r.job.OpenActivityTable(r.rank); err == nil { // without one, a report still names the call
		activityTable.Post(row, a)
	}
}

// Cite returns an error's message, with the line of the Go program that made the current call.
func (r *Reporter) Cite(err error) string { return r.caller().Cite(err.Error()) }

func (r *Reporter) caller() callers.Stack {
	if !r.namesLines {
		return nil
	}
	return callers.Here()
}
