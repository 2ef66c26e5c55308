package record

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
)

// A Board is where a job's PEs meet its checker, in the job's pool.
type Board struct {
	// Tickets is the last that was taken.
	Tickets atomic.Uint32
	_       [124]byte
	// Wanted is set before the PEs first meet: by the launcher, or by a PE that was built with --check.
	Wanted  atomic.Bool
	modules job.List
}

// boardInPool is apart from the names that the core and package trace use.
const boardInPool = 0xe0

// BoardOf returns a job's board.
func BoardOf(j *job.Job) (*Board, error) { return job.Shared[Board](j, job.Name{boardInPool}) }

// A Module is an executable or a library, as one PE has loaded it.
type Module struct {
	Rank       int
	Base       uint64 // what is added to the addresses in the file
	Start, End uint64
}

type listedModule struct {
	_ job.Offset // the list's link
	Module
	self   job.Offset
	length int // of the path, which follows
}

// AddModule tells the checker of a file. If memory has run out, its reports only lack some names.
func (b *Board) AddModule(j *job.Job, m Module, path string) {
	offset, piece, err := j.Take(mem.SizeOf[listedModule]() + len(path))
	if err != nil {
		return
	}
	listed := mem.As[listedModule](piece)
	listed.Module, listed.self, listed.length = m, offset, copy(piece[mem.SizeOf[listedModule]():], path)
	b.modules.Push(offset, piece)
}

// ModuleAt returns the newest module of a PE that has an address, and its path. That is empty if there is none.
func (b *Board) ModuleAt(j *job.Job, rank int, address uint64) (Module, string) {
	for head, err := range j.Pieces(&b.modules, mem.SizeOf[listedModule]()) {
		if err != nil {
			break
		}
		if m := mem.As[listedModule](head); m.Rank == rank && address >= m.Start && address < m.End {
			whole, _ := j.Bytes(m.self, len(head)+m.length) // it is mapped now
			return m.Module, string(whole[len(head):][:m.length])
		}
	}
	return Module{}, ""
}
