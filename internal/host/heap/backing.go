package heap

import (
	"bytes"
	"iter"
	"math"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
)

// InFile returns the Backing for PEs that are processes and share f, in a job of so many PEs.
func InFile(f sys.File, jobSize int, others Others) Backing { return fileBacking{f, jobSize, others} }

// Others counts the PEs of other virtual hosts, whose parts of each arena lie in the same file.
type Others struct{ Before, After int }

type fileBacking struct {
	file    sys.File
	jobSize int
	others  Others
}

func (b fileBacking) parts(ranks int) int { return b.others.Before + ranks + b.others.After }

func (b fileBacking) start(reserved, stride, ranks int) int {
	return reserved*b.parts(ranks) + b.others.Before*stride
}

func (b fileBacking) capacity(ranks int) int { return sys.FileLimit() / b.parts(ranks) }

// The first arena is modest, for hosts that ration address space.
func (b fileBacking) leastPart() int { return max(128<<20/b.jobSize, 1<<20) }

func (b fileBacking) mapArena(a *Arena, size int) ([]byte, error) {
	if err := b.file.Grow(a.start + size); err != nil {
		return nil, err
	}
	return b.file.Map(a.start, size, max(a.align, sys.HugePageSize))
}

func (fileBacking) unmapArena(a *Arena) { _ = sys.Unmap(a.All) } // at worst, addresses go unused

func (b fileBacking) discard(a *Arena, offset, n int) {
	if b.file.Discard(a.start+offset, n) != nil {
		clear(a.All[offset:][:n])
	}
}

func (b fileBacking) zero(a *Arena, lo, hi int) (committed int) {
	for start, end := range b.touched(a, lo, hi) {
		clear(a.All[start:end])
		committed += end - start
	}
	return committed
}

func (fileBacking) isPlaceable() bool { return true }

func (fileBacking) hugePage() int { return sys.HugePageSize }

func (fileBacking) collapse(a *Arena, offset int) {
	sys.CollapseIfFull(a.All[offset:][:sys.HugePageSize])
}

func (b fileBacking) committed() int64 { return b.file.Committed() }

func (b fileBacking) nextTouched(a *Arena, offset int) int {
	return b.file.NextTouched(a.start+offset) - a.start
}

func (b fileBacking) touched(a *Arena, lo, hi int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		page := lo &^ (sys.PageSize - 1)
		for start, end := range b.file.Touched(a.All[page:hi], a.start+page) {
			if !yield(max(page+start, lo), page+end) {
				return
			}
		}
	}
}

// InProcess returns a Backing for PEs that are goroutines of this process. It
// uses Go's own memory, which the race detector can see.
func InProcess() Backing { return &processBacking{arenas: map[arenaKey][]byte{}} }

type processBacking struct {
	mu     sync.Mutex
	arenas map[arenaKey][]byte
}

type arenaKey struct{ start, size, align int }

// Go's heap dies where it cannot commit, so larger arenas are mapped beside it.
const largestGoArena = 1 << 30

// Go clears memory that it reuses, so a large first arena would slow every test.
func (*processBacking) leastPart() int { return 256 << 10 }

func (*processBacking) start(reserved, _, ranks int) int { return reserved * ranks }

func (*processBacking) capacity(int) int { return math.MaxInt }

func (b *processBacking) mapArena(a *Arena, size int) (all []byte, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := arenaKey{a.start, size, a.align}
	if all = b.arenas[key]; all != nil {
		return all, nil
	}
	if padded := size + a.align; padded <= largestGoArena {
		all = make([]byte, padded)
	} else if all, err = unix.Mmap(-1, 0, padded, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE); err != nil {
		return nil, err
	}
	b.arenas[key] = all[-mem.Address(all)&uintptr(a.align-1):][:size]
	return b.arenas[key], nil
}

func (*processBacking) unmapArena(*Arena) {}

func (*processBacking) discard(a *Arena, offset, n int) {
	end := offset + n
	lo := min(roundUp(offset, sys.PageSize), end)
	hi := max(end&^(sys.PageSize-1), lo)
	if unix.Madvise(a.All[lo:hi], unix.MADV_DONTNEED) != nil {
		clear(a.All[lo:hi])
	}
	clear(a.All[offset:lo])
	clear(a.All[hi:end])
}

// Telling which pages are touched would take longer than faulting them in again.
func (b *processBacking) zero(a *Arena, lo, hi int) int {
	b.discard(a, lo, hi-lo)
	return 0
}

func (*processBacking) isPlaceable() bool    { return false }
func (*processBacking) hugePage() int        { return 0 }
func (*processBacking) collapse(*Arena, int) {}
func (*processBacking) committed() int64     { return 0 }

func (*processBacking) nextTouched(_ *Arena, offset int) int { return offset }

func (*processBacking) touched(a *Arena, lo, hi int) iter.Seq2[int, int] {
	// Reading private memory commits nothing, so looking is safe.
	return func(yield func(int, int) bool) {
		for ; lo < hi; lo += sys.PageSize {
			end := min(lo+sys.PageSize, hi)
			if bytes.Count(a.All[lo:end], []byte{0}) < end-lo && !yield(lo, end) {
				return
			}
		}
	}
}

// Observed returns b with calls to a binding that keeps its own list of arenas.
// If mapped fails, the arena counts as not mapped. The binding may map a file
// over a block that it never frees; committedThere changes as that file fills.
func Observed(b Backing, mapped func(*Arena) error, unmapped func(*Arena), committedThere func() int64) Backing {
	return observedBacking{b, mapped, unmapped, committedThere}
}

type observedBacking struct {
	Backing
	mapped         func(*Arena) error
	unmapped       func(*Arena)
	committedThere func() int64
}

func (b observedBacking) committed() int64 { return b.Backing.committed() + b.committedThere() }

func (b observedBacking) mapArena(a *Arena, size int) (all []byte, err error) {
	if a.All, err = b.Backing.mapArena(a, size); err != nil {
		return nil, err
	}
	if err := b.mapped(a); err != nil {
		b.Backing.unmapArena(a)
		return nil, err
	}
	return a.All, nil
}

func (b observedBacking) unmapArena(a *Arena) {
	b.unmapped(a)
	b.Backing.unmapArena(a)
}
