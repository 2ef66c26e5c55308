// Package hub makes one job of the keepers on several hosts, which are its nodes.
//
// Each node has a [Link] to the [Hub]. The hub gathers the nodes, gives them their ranks, passes on what
// concerns them all, and merges their outcomes into the job's. The PEs' own traffic does not come through it.
package hub

import (
	"encoding/gob"
	"syscall"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/trace"
)

// protocol changes with the messages. Those that are plain strings never do: a node's first two, which
// are its version and its name, and the hub's refusal.
const protocol = "4"

func version() string { return env.Version() + " (protocol " + protocol + ")" }

// A Hello is how a node asks to join.
type Hello struct {
	Node, Nodes int
	Host        string
	Slots       int
	Cores       int    // how many CPUs it may keep busy
	CPUs        int    // how many it may run on
	CPUSet      string // the same for nodes that run on the same CPUs of one machine
	IsCyclic    bool   // it was given --map-by node
	Trace       string
	Profile     string
	Terminal    string // names the one on which it can show a bar, if any
	Terms
}

// Terms are the options that hold for the whole job, whichever node was given them.
type Terms struct {
	Timeout, TimeLeft   time.Duration // zero for no limit
	Restarts, Restarted int
	Chaos               env.Seed
}

// Until returns the terms with the time that is left, if they have a timeout.
func (t Terms) Until(deadline time.Time) Terms {
	if t.Timeout > 0 {
		t.TimeLeft = max(time.Until(deadline), 1)
	}
	return t
}

// A Start tells a node that all have joined.
type Start struct {
	HostOf         []int32
	Cores          int    // the node's share
	TraceShare     int64  // the bytes of trace that it may send, or zero
	Profile        string // the file for which it sends its profile, if it does
	SharesTerminal bool   // with another node
	Terms
}

// These come from the hub.
type (
	// A Notice is for the user.
	Notice string
	// A Question asks what the node's PEs are doing.
	Question struct {
		Number int
		AtOnce bool // the PEs are known to be stuck, so they need no time to show themselves
	}
	// TimedOut says that this limit is up. Until the job has started, it goes to the hub instead.
	TimedOut time.Duration
)

// These go to the hub. So do the pieces of a node's trace, its latest profile, and last its Outcome, which the hub answers with the job's.
type (
	// An Answer has the node's PEs, by rank.
	Answer struct {
		Number int
		PEs    map[int]hang.Sighting
	}
	// Stuck says whether the node's PEs have long been blocked.
	Stuck bool
	// Decided says that the node has found a cause that sets its status.
	Decided struct{}
	// A Failure ends the job. Its sender has nothing more to say.
	Failure Outcome
)

// The hub passes these from one node to the others. So it does with the first job.Ending.
type (
	// Cards are the PEs', by rank. The hub waits for those of all nodes.
	Cards map[int][]byte
	// Dead says that a PE's process has gone without finalizing.
	Dead int
	// An Exit follows Dead, once the PEs that wait for that one may learn of it.
	Exit struct {
		Rank  int
		State job.State
	}
	// An Interrupt is for each PE. The hub passes on only the first.
	Interrupt syscall.Signal
	// A Signal is any other that is for each PE, or SIGQUIT.
	Signal syscall.Signal
	// Abort kills the job, as if it had died of this signal.
	Abort syscall.Signal
)

func init() {
	for _, message := range []any{
		Hello{}, Start{}, Notice(""), Question{}, TimedOut(0), Answer{}, Stuck(false), Decided{}, Failure{}, Outcome{}, trace.Piece{}, profile.Profile{},
		Cards{}, Dead(0), Exit{}, Interrupt(0), Signal(0), Abort(0), job.Ending{}, Progress{},
	} {
		gob.Register(message)
	}
}
