// Package scribe keeps a file up to date with what the PEs of a host record in its shared memory.
//
// The scribe runs in another process than they do, so a PE's death loses nothing.
// Only a Go program that finds no farside command runs it in a PE.
package scribe

import (
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// A Kind is what a scribe writes.
type Kind int

// The kinds. Checks go to the launcher's checker, and to no file.
const (
	Trace Kind = iota
	Profile
	Checks
)

func (k Kind) String() string { return [...]string{"trace", "profile", "check"}[k] }

func (k Kind) presence() job.Presence { return job.FirstScribe + job.Presence(k) }

// A Role says which process runs a scribe.
type Role uint32

// The roles.
const (
	nobody Role = iota
	InLauncher
	inOwnProcess
	inPE // plus its rank
)

// A Desk is where the PEs of a host meet one scribe. It lies in the job's pool. All zero is a job without that scribe.
type Desk struct {
	role     atomic.Uint32 // set before any PE looks
	doorbell atomic.Uint32 // the scribe sleeps on it
	// A PE adds one to asked, and sleeps until the scribe has copied that to answered.
	asked, answered atomic.Uint32
	forsaken        atomic.Bool   // nobody must wait for the scribe any more
	exiting         atomic.Uint32 // PEs that have called Leave; the scribe reads it
	// A PE that runs the scribe reads these two, to know when the others need it no more.
	attached    atomic.Uint32 // PEs
	lastFlushes atomic.Uint32 // flushes after which a PE may exit

	// Missed counts the calls that could not be recorded.
	Missed atomic.Uint64
}

// deskInPool is apart from the names of teams.
const deskInPool = 0xf0

// DeskOf returns a job's desk for one kind.
func DeskOf(j *job.Job, k Kind) (*Desk, error) {
	return job.Shared[Desk](j, job.Name{deskInPool, uint64(k)})
}

// Open tells the PEs, which have not attached yet, to record.
func (d *Desk) Open(r Role) { d.role.Store(uint32(r)) }

// Forsake tells the PEs that what they record is no longer read.
func (d *Desk) Forsake() { d.forsaken.Store(true) }

// Words returns the doorbell, and what Forsake sets. They are for C, where that must wait for the scribe by itself.
func (d *Desk) Words() (doorbell *atomic.Uint32, forsaken *atomic.Bool) {
	return &d.doorbell, &d.forsaken
}

// IsInPE reports whether a PE runs the scribe.
func (d *Desk) IsInPE() bool { return Role(d.role.Load()) >= inPE }

// Arm announces a sleep of the scribe's, as sys.Arm does.
func (d *Desk) Arm() uint32 { return sys.Arm(&d.doorbell) }

// Sleep follows Arm.
func (d *Desk) Sleep(armed uint32, limit time.Duration) { sys.Sleep(&d.doorbell, armed, limit) }

// Ring wakes the scribe.
func (d *Desk) Ring() { sys.Ring(&d.doorbell) }

// HasRung reports whether anyone has rung since the last Arm.
func (d *Desk) HasRung() bool { return d.doorbell.Load()&1 == 0 }
