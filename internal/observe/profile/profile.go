// Package profile is the format of a profile: the totals of a job's calls, as JSON.
package profile

import (
	"time"

	"github.com/farside/farside/internal/observe/site"
)

// These bound a profile's size.
const (
	MostPEs    = 1 << 16
	mostGroups = 256
	mostShares = 8
	mostSites  = 1 << 13 // that keep their stacks
)

// A Profile has the totals of a job, or of some of its hosts. Times are nanoseconds in the file.
type Profile struct {
	Size int `json:"pes"` // of the whole job
	// Complete is false of a file that was written while PEs still ran.
	Complete bool   `json:"complete"`
	Missed   uint64 `json:"missed,omitempty"` // calls that could not be counted
	Sites    []Site `json:"sites"`
	PEs      []PE   `json:"ranks"` // those whose calls are here, by rising rank
	// Received has, for each PE of the job, the bytes that these calls brought it from other PEs. Sent has those that they took from it.
	Sent     []uint64 `json:"sent"`
	Received []uint64 `json:"received"`
	Traffic  []Flow   `json:"traffic"` // by rising From and then To
}

// Totals sum up some calls.
type Totals struct {
	Calls   uint64        `json:"calls"`
	Bytes   uint64        `json:"bytes,omitempty"`
	Time    time.Duration `json:"time"`
	Waiting time.Duration `json:"waiting,omitempty"` // the part of Time that was spent waiting for other PEs
}

// A Site has the totals of one site, over all threads and PEs.
type Site struct {
	site.Site
	Totals
	// Estimated is the part of Time that stands for short calls, of which only a sample was timed.
	Estimated time.Duration `json:"estimated,omitempty"`
	// Guessed is the part of Calls that was made at some site of this call, and credited to this one by a sample. Only Java has any.
	Guessed uint64 `json:"guessed,omitempty"`
	PEs     int    `json:"pes"` // how many made calls here
	// Most has the few PEs that spent the most time here, from the top.
	Most []Share `json:"most"`
	// Least has, for a collective, the few that waited least in a call, from the bottom.
	Least []Share `json:"least,omitempty"`
}

// A Share is one PE's part of a site's totals.
type Share struct {
	Rank int `json:"pe"`
	Totals
}

// A PE has the totals of one PE's calls.
type PE struct {
	Rank    int           `json:"pe"`
	Elapsed time.Duration `json:"elapsed"` // from its first call until it finalized or ended
	Threads int           `json:"threads"` // the times of several may add up to more than Elapsed
	Calls   uint64        `json:"calls"`
	// These three divide its time in calls.
	Moving  time.Duration `json:"moving"`
	Waiting time.Duration `json:"waiting"`
	Setup   time.Duration `json:"setup"`
	// Unfinished names a call that had not returned.
	Unfinished string `json:"unfinished,omitempty"`
}

// A Flow is the traffic from one group of PEs to another, or to itself. PE r is in group r / Group().
type Flow struct {
	From  int    `json:"from"`
	To    int    `json:"to"`
	Calls uint64 `json:"calls,omitempty"` // that From made, with To as their target
	Bytes uint64 `json:"bytes,omitempty"` // that went this way. Those of a get flow from its target.
}

// Group returns how many consecutive PEs count as one in Traffic. It is a power of two, and 1 up to 256 PEs.
func (p *Profile) Group() int {
	group := 1
	for group*mostGroups < p.Size {
		group *= 2
	}
	return group
}

func (t *Totals) add(other Totals) {
	t.Calls += other.Calls
	t.Bytes += other.Bytes
	t.Time += other.Time
	t.Waiting += other.Waiting
}

// Waited returns how long some of the site's calls waited. Setup, such as an allocation, is not divided, and so counts whole.
func (s *Site) Waited(t Totals) time.Duration {
	if s.IsSetup() {
		return t.Time
	}
	return t.Waiting
}

func (s *Site) meanWait(t Totals) float64 { return float64(s.Waited(t)) / float64(max(t.Calls, 1)) }

// A Latecomer is a PE that others waited for in a collective.
type Latecomer struct {
	Rank int
	By   time.Duration // how much later it came than the other PEs did on average, over all its calls
}

// Late returns the PEs that came later than the others, the latest first. Members leave a collective together, so whoever waits less has come later.
func (s *Site) Late() (late []Latecomer) {
	for _, share := range s.Least {
		others := Totals{Calls: s.Calls - share.Calls, Time: s.Time - share.Time, Waiting: s.Waiting - share.Waiting}
		if by := (s.meanWait(others) - s.meanWait(share.Totals)) * float64(share.Calls); by >= 1 {
			late = append(late, Latecomer{share.Rank, time.Duration(by)})
		}
	}
	return late
}
