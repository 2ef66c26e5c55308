// Package job is the shared memory through which the PEs of one host and
// their launcher know of each other: who is alive, who waits for what, and
// how the job ended.
package job

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
)

// MaxSize is the most PEs that a job can have. A lock counts its waiters in 16 bits.
const MaxSize = 65535

// layoutVersion changes whenever anything in shared memory changes its place
// or meaning, as the launcher and the program may be built years apart.
const layoutVersion = 0xfa51de_09

// A header starts the control file. The creator writes the plain fields
// before any PE exists.
type header struct {
	version uint32
	size    uint32
	cores   uint32
	hosts   uint32        // the Offset of each PE's host, or zero; see SetHosts
	ended   atomic.Uint32 // running, claimed or published; see End
	exits   atomic.Uint32 // how many PEs MarkExited has seen
	noticed atomic.Uint32 // see ClaimNotice

	handlerTime atomic.Uint32 // see HandlerTime; part of the ending
	cutShort    atomic.Uint32 // see CutShort

	areVirtual        bool // the hosts
	areScheduledApart bool // the PEs
	_                 [2]byte
	id                uint64 // random; see source
	_                 [208]byte

	runQueues RunQueues
	lockSeats LockSeats

	pool   poolHeader
	ending storedEnding
	doom   storedDoom
}

// A Job is one process's view of the shared state. It is safe for concurrent use.
type Job struct {
	control, heap sys.File
	lifeline      int // a descriptor, or -1
	header        *header
	pes           []PEInfo

	mapping sync.Mutex
	chunks  [maxChunks]atomic.Pointer[[]byte]
}

// Create makes the shared state for size PEs, which run on the given number of CPUs.
func Create(size, cores int) (*Job, error) {
	if size < 1 || size > MaxSize {
		return nil, fmt.Errorf("a job has 1 to %d PEs, not %d", MaxSize, size)
	}
	control, err := sys.CreateFile("farside-control")
	if err != nil {
		return nil, err
	}
	heap, err := sys.CreateFile("farside-heap")
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	j := &Job{control: control, heap: heap, lifeline: -1}
	poolStart := infosOffset + size*mem.SizeOf[PEInfo]()
	if err := control.Grow(poolStart); err != nil {
		return nil, errors.Join(err, j.Close())
	}
	first, err := j.chunk(0)
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	j.header = mem.As[header](first)
	j.header.version, j.header.size, j.header.cores = layoutVersion, uint32(size), uint32(cores)
	j.header.id = rand.Uint64()
	j.header.pool.top.Store(uint64(poolStart))
	j.pes = mem.View[PEInfo](first[infosOffset:], size)
	return j, nil
}

const infosOffset = 160 << 10

// Open joins the job that another process created.
func Open(controlFD, heapFD int) (*Job, error) {
	control, err := sys.InheritFile(controlFD, "farside-control")
	if err != nil {
		return nil, err
	}
	heap, err := sys.InheritFile(heapFD, "farside-heap")
	if err != nil {
		return nil, err
	}
	return open(control, heap)
}

func open(control, heap sys.File) (*Job, error) {
	j := &Job{control: control, heap: heap, lifeline: -1}
	first, err := j.chunk(0)
	if err != nil {
		return nil, err
	}
	j.header = mem.As[header](first)
	if j.header.version != layoutVersion {
		return nil, fmt.Errorf("the launcher uses memory layout %x and this program %x; build both from one version of Farside",
			j.header.version, layoutVersion)
	}
	j.pes = mem.View[PEInfo](first[infosOffset:], int(j.header.size))
	return j, nil
}

// Close lets go of the shared memory, which reads as zeros from then on.
func (j *Job) Close() error {
	err := errors.Join(j.control.Close(), j.heap.Close())
	for i := range j.chunks {
		if chunk := j.chunks[i].Load(); chunk != nil {
			err = errors.Join(err, sys.Retire(*chunk))
		}
	}
	return err
}

// Files returns the two files that every PE must inherit.
func (j *Job) Files() (control, heap *os.File) { return j.control.File, j.heap.File }

// Descriptors returns what a forked child must close, any of which may be -1.
func (j *Job) Descriptors() (heap, control, lifeline int) {
	return j.heap.FD(), j.control.FD(), j.lifeline
}

// Heap returns the file behind symmetric memory.
func (j *Job) Heap() sys.File { return j.heap }

// Size returns the number of PEs.
func (j *Job) Size() int { return len(j.pes) }

// Cores returns how many CPUs the job has on this machine, and one for each PE on another.
func (j *Job) Cores() int { return int(j.header.cores) }

// SetCores is for a creator that learns the number late. No PE may have joined yet.
func (j *Job) SetCores(cores int) { j.header.cores = uint32(cores) }

// Crowded reports whether the PEs outnumber the CPUs.
func (j *Job) Crowded() bool { return j.header.size > j.header.cores }

// A Notice is a warning that a job prints once.
type Notice uint32

// The notices.
const (
	NoticeNoMemory Notice = 1 << iota
	NoticeShortage
)

// ClaimNotice reports true to the first caller on the host.
func (j *Job) ClaimNotice(n Notice) bool { return j.header.noticed.Or(uint32(n))&uint32(n) == 0 }
