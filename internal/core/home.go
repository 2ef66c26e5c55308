package core

import (
	"hash/fnv"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/job"
)

// findHome gives the PE its home, if the host has several memory nodes. It calls barrier once in any case.
// PEs that may use the same CPUs divide the nodes of those, so it does not matter who has started or pinned them.
func (pe *PE) findHome(barrier func()) error {
	if !pe.self.Heap.IsPlaceable() || !sys.HasSeveralNodes() {
		barrier()
		return nil
	}
	// Virtual hosts share this piece, as they do the nodes.
	name, size := job.Name{affinitiesName}, pe.size*mem.SizeOf[uint64]()
	offset, err := pe.self.Job.Named(name, size)
	if err != nil {
		return err
	}
	defer pe.self.Job.Forget(name, func() {})
	piece, err := pe.self.Job.Bytes(offset, size)
	if err != nil {
		return err
	}
	// Each PE writes the hash of its affinity before the barrier, and all read after it. A PE of another machine has zero.
	affinities := mem.View[uint64](piece, pe.size)
	cpus, hash := sys.AllowedCPUs(), fnv.New64a()
	hash.Write(mem.BytesOf(&cpus))
	own := hash.Sum64()
	affinities[pe.Rank()] = own
	barrier()

	index, count, neighbours := 0, 0, -1
	for rank, theirs := range affinities {
		if rank == pe.Rank() {
			index = count
		}
		if theirs == own {
			count++
		}
		if theirs != 0 {
			neighbours++
		}
	}
	// Such a PE may have threads on more nodes than this thread shows, and each does best with the pages that it touches first.
	if neighbours == 0 || sys.OpenMPPinsThreads() {
		cpus.Zero()
	}
	home := sys.ChooseHome(cpus, index, count)
	home.Enter()
	pe.self.Heap.SetHome(home)
	pe.self.Waiter.SetHome(home)
	return nil
}
