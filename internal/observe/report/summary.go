package report

import (
	"math"
	"math/bits"

	"github.com/farside/farside/internal/observe/profile"
)

// An activity is what a PE spends time on.
type activity int

const (
	computing activity = iota
	moving
	waiting
	managing
	activities
)

var activityNames = [activities]string{"computing", "moving data", "waiting", "setup"}

type category struct {
	name     string
	activity activity
	// isMessage says that its bytes are sent, and not just allocated.
	isMessage bool
	isInward  bool // the bytes flow from the target
}

var categories = func() map[string]*category {
	byName := map[string]*category{}
	for _, c := range []category{
		{name: "put", activity: moving, isMessage: true},
		{name: "get", activity: moving, isMessage: true, isInward: true},
		{name: "atomic", activity: moving, isMessage: true},
		{name: "wait", activity: waiting},
		{name: "lock", activity: waiting},
		{name: "sync", activity: waiting},
		{name: "collective", activity: waiting, isMessage: true},
		{name: "memory", activity: managing},
		{name: "team", activity: managing},
		{name: "setup", activity: managing},
	} {
		byName[c.name] = &c
	}
	return byName
}()

// A Summary is all that a report shows of a job's traces or profiles. Its own times are in microseconds.
type Summary struct {
	isProfile      bool // which knows no single call, and so neither the longest nor their sizes
	calls, foreign uint64
	isIncomplete   bool
	missed         uint64
	limit          float64 // at which a trace has stopped, or zero
	start, end     float64
	pes            []pe
	names          map[string]*callTotal
	sites          []profile.Site // the costliest first
	traffic        traffic
	// sizes counts messages by the bit length of their size.
	sizes                        [65]uint64
	directBytes, collectiveBytes float64
	spreadBytes                  float64 // of copies that have no one target
}

type pe struct {
	isRecorded bool // and not just the target of others
	calls      uint64
	start, end float64
	inCalls    [activities]float64
	thread     float64
	hasThreads bool
	unfinished string // a call that never returned
	// Collectives count as waiting in inCalls, though they moved data for a part of their time.
	inCollectives, movingInCollectives float64
	sent, received                     float64 // to and from other PEs
}

type callTotal struct {
	name                 string
	calls                uint64
	time, longest, bytes float64
}

func newSummary() *Summary {
	return &Summary{start: math.Inf(1), end: math.Inf(-1), names: map[string]*callTotal{}, traffic: traffic{group: 1}}
}

// include makes room for the PEs up to rank.
func (s *Summary) include(rank int) {
	if rank >= len(s.pes) {
		s.pes = append(s.pes, make([]pe, rank+1-len(s.pes))...)
		s.traffic.include(rank)
	}
}

func (s *Summary) total(name []byte) *callTotal {
	total := s.names[string(name)]
	if total == nil {
		total = &callTotal{name: printable(string(name))}
		s.names[string(name)] = total
	}
	return total
}

func (s *Summary) addMessages(size, count uint64) { s.sizes[bits.Len64(size)] += count }

// duration returns how long the job was recorded for.
func (s *Summary) duration() float64 { return max(s.end-s.start, 0) }

// A split divides a time among the activities.
type split [activities]float64

func (s split) total() (sum float64) {
	for _, time := range s {
		sum += time
	}
	return sum
}

func (s split) share(a activity) float64 { return ratio(s[a], s.total()) }

// split divides the time from the PE's first call to its last. The calls of
// several threads may add up to more than that, and then shrink to fit.
func (p *pe) split() split {
	result, span := split(p.inCalls), p.end-p.start
	moved := min(p.movingInCollectives, p.inCollectives)
	result[moving], result[waiting] = result[moving]+moved, result[waiting]-moved
	inCalls := result.total()
	if inCalls <= span {
		result[computing] = span - inCalls
		return result
	}
	for a := range result {
		result[a] *= span / inCalls
	}
	return result
}

// meanSplit averages over those of the PEs that made calls.
func meanSplit(pes []pe) (mean split) {
	count := 0.0
	for i := range pes {
		if pes[i].calls > 0 {
			count++
		}
		for a, time := range pes[i].split() {
			mean[a] += time
		}
	}
	for a := range mean {
		mean[a] = ratio(mean[a], count)
	}
	return mean
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
