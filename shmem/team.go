package shmem

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/cleanup"
)

// A Team is an ordered set of PEs that run collectives together. Each member
// has a rank in it, counted from 0. There is no limit on the number of teams.
type Team struct{ _ core.Team }

func (t *Team) core() *core.Team { return mem.Cast[core.Team](t) }

// member returns the core's team, and panics for the nil that those outside a split get.
func (t *Team) member(call string) *core.Team {
	if t == nil {
		panic(faultOfUnknownPE(call, "the team is nil; a split gives that to the PEs that it leaves out"))
	}
	return t.core()
}

// Rank returns the caller's rank in the team, or -1 if t is nil.
//
// OpenSHMEM: shmem_team_my_pe.
func (t *Team) Rank() int {
	if t == nil {
		return -1
	}
	return t.core().Rank()
}

// Size returns the number of members, or -1 if t is nil.
//
// OpenSHMEM: shmem_team_n_pes.
func (t *Team) Size() int {
	if t == nil {
		return -1
	}
	return t.core().Size()
}

// Translate returns the rank in another team of the PE that has the given rank
// in t. It returns -1 if there is no such PE in both, or either team is nil.
//
// OpenSHMEM: shmem_team_translate_pe.
func (t *Team) Translate(rank int, to *Team) int {
	if t == nil || to == nil {
		return -1
	}
	return t.core().Translate(rank, to.core())
}

// Barrier completes the caller's operations on the default context, and waits
// until all members have done so. It is collective.
//
// OpenSHMEM: shmem_quiet, then shmem_team_sync.
func (t *Team) Barrier() {
	t.member("Barrier").Barrier("Barrier")
}

// Sync waits for all members, and publishes the caller's stores to its own
// memory. It completes no put or atomic. It is collective.
//
// OpenSHMEM: shmem_team_sync, shmem_sync_all.
func (t *Team) Sync() {
	t.member("Sync").Sync("Sync")
}

// Split makes a team for each color, of the members that give that color, and
// returns the caller's. Its members are in the order of their keys, and those
// with equal keys in their order in t.
//
// It is collective over t. Those that give a negative color get nil.
//
// MPI: MPI_Comm_split.
func (t *Team) Split(color, key int) (*Team, error) {
	child, err := t.member("Split").Split("Split", color, key)
	return mem.Cast[Team](child), err
}

// SplitStrided makes a team whose member i is t's member start + i*stride, for
// i below size. The stride may be negative.
//
// It is collective over t, with equal arguments. Those left out get nil. If the
// arguments do not name distinct members of t, all get an error.
//
// OpenSHMEM: shmem_team_split_strided.
func (t *Team) SplitStrided(start, stride, size int) (*Team, error) {
	child, err := t.member("SplitStrided").SplitStrided("SplitStrided", start, stride, size)
	return mem.Cast[Team](child), err
}

// Split2D lays t's members out in rows of the given length, of which the last
// may be short, and returns the teams of the caller's row and column.
//
// It is collective over t, with equal arguments.
//
// OpenSHMEM: shmem_team_split_2d.
func (t *Team) Split2D(rowLength int) (row, column *Team, err error) {
	x, y, err := t.member("Split2D").Split2D("Split2D", rowLength)
	return mem.Cast[Team](x), mem.Cast[Team](y), err
}

// Destroy ends the team and its contexts. It is collective over t, and does
// nothing if t is nil. It panics for the world and host teams. Like
// [Array.Free], it may be deferred.
//
// OpenSHMEM: shmem_team_destroy.
func (t *Team) Destroy() {
	panicked := recover()
	defer cleanup.KeepPanicking(panicked)
	if t != nil {
		t.core().CleanUp("Destroy", panicked, func() { t.core().Destroy("Destroy") })
	}
}
