package upc

import (
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/shmem"
)

// Block sizes with a meaning of their own.
const (
	// Indefinite puts all elements on one PE, as UPC's [] does.
	Indefinite = 0
	// Blocked gives each PE one block, as UPC's [*] does.
	Blocked = -1
	// MaxBlockSize is the largest block size.
	MaxBlockSize = 1 << 40
)

// An Array is one array for the whole job, dealt out to the PEs in blocks:
// with block size b, PE (i/b) mod Size owns element i.
//
// Its reads and writes are UPC's relaxed accesses. A PE sees its own in order,
// and another PE's after a barrier or a strict operation of the writer.
type Array[T any] struct {
	layout
	pe                 *shmem.PE
	n                  int
	direct             int // n while accesses need no observing and keep their order, and otherwise zero
	byBlock, byThreads divisor
	// Each PE has so many elements in whole rounds of blocks, and all together so many more.
	inWholeRows, inLastRow int
	storage                *shmem.Array[T]
	id                     arrayID // zero after Free

	// With a transport: how many writes this PE has issued, and how many of those are known to be complete.
	issued, completed atomic.Uint64
	forDist
}

type arrayArguments struct{ n, blockSize int }

func (a arrayArguments) String() string {
	return fmt.Sprintf("(length %d, block size %d)", a.n, a.blockSize)
}

// Alloc returns a shared array of n zeroed elements, of a type without pointers.
// The block size is positive, [Blocked] or [Indefinite].
//
// Alloc is collective, with equal arguments, and is a barrier. If it fails, it
// does so on every PE.
//
// UPC: upc_all_alloc, or shared [blockSize] T a[n].
func Alloc[T any](pe *shmem.PE, n, blockSize int) (*Array[T], error) {
	defer coreOf(pe).Observe(event.Memory, "upc.Alloc").End()
	if err := agree(pe, "Alloc", arrayArguments{n, blockSize}); err != nil {
		return nil, err
	}
	if blockSize == Blocked {
		blockSize = max((n-1)/pe.Size()+1, 1)
	}
	if n < 0 {
		return nil, faultf(pe, "Alloc", "the length %d is negative", n)
	}
	if err := checkBlockSize(pe, "Alloc", blockSize); err != nil {
		return nil, err
	}
	l := layout{blockSize, pe.Size()}
	storage, err := shmem.Alloc[T](pe, l.owned(0, n))
	if err != nil {
		return nil, err
	}
	id, err := takeID(pe)
	if err != nil {
		storage.Free()
		return nil, err
	}
	a := &Array[T]{layout: l, pe: pe, n: n, byBlock: divisorOf(max(blockSize, 1)), byThreads: divisorOf(l.threads), storage: storage, id: id}
	a.forDist = distcore.Mark(untyped[T]{a})
	if blockSize != Indefinite {
		rows, rest := floorDivide(n, blockSize*l.threads)
		a.inWholeRows, a.inLastRow = rows*blockSize, rest
	}
	if staysInOrder(pe) {
		a.direct = n
	}
	return a, nil
}

// staysInOrder reports whether a PE sees its own writes without a quiet, as it does on shared memory and the bare network.
func staysInOrder(pe *shmem.PE) bool {
	can := coreOf(pe).CanIfCounted()
	return can.NearDirect && can.KeepsOrder
}

func checkBlockSize(pe *shmem.PE, call string, size int) error {
	if size < 0 || size > MaxBlockSize {
		return faultf(pe, call, "the block size %d is not between 0 and %d", size, MaxBlockSize)
	}
	return nil
}

// Free releases the array. It is collective, and starts with a barrier.
//
// UPC: upc_all_free.
func (a *Array[T]) Free() {
	panicked := recover()
	defer cleanup.KeepPanicking(panicked)
	coreOf(a.pe).World().CleanUp("upc.Free", panicked, func() {
		defer coreOf(a.pe).Observe(event.Memory, "upc.Free").End()
		a.storage.Free()
		releaseID(a.pe, a.id)
		a.id, a.direct = 0, 0
	})
}

// PE returns the handle that the array was allocated with.
func (a *Array[T]) PE() *shmem.PE { return a.pe }

// Len returns the number of elements on all PEs together.
func (a *Array[T]) Len() int { return a.n }

// BlockSize returns the number of elements in a block, or [Indefinite].
func (a *Array[T]) BlockSize() int { return a.block }

// Pointer returns a pointer to element i, where i may also be Len.
func (a *Array[T]) Pointer(i int) Pointer[T] {
	if i == a.n {
		a.checkLive("Pointer")
	} else if uint(i) >= uint(a.direct) {
		a.checkIndex("Pointer", i)
	}
	return pointerTo(a, a.block, a.place(i))
}

// Owner returns the PE that has element i.
func (a *Array[T]) Owner(i int) int { return a.locationOf("Owner", i).thread }

// Locate returns the view and index of element i, which package shmem's calls and a [Domain] take.
func (a *Array[T]) Locate(i int) (r shmem.Remote[T], local int) {
	p := a.locationOf("Locate", i)
	return a.storage.On(p.thread), p.local
}

// A Place is where an element is: its owner, and its index in that PE's part.
type Place struct{ Owner, Local int }

// LocateAll sets places[i] to where element indices[i] is. It stops at an index that is outside the array, and returns how many it has set.
func (a *Array[T]) LocateAll(places []Place, indices []int) int {
	a.checkLive("LocateAll")
	return a.locateAll(places[:len(indices)], indices, a.n, a.byBlock, a.byThreads)
}

// On returns a view of a PE's part, which may have room after that PE's last element.
func (a *Array[T]) On(rank int) shmem.Remote[T] { return a.storage.On(rank) }

// At returns element i.
func (a *Array[T]) At(i int) T {
	if uint(i) < uint(a.direct) {
		p := a.place(i)
		return a.storage.On(p.thread).At(p.local)
	}
	return a.load("upc.At", a.locationOf("At", i))
}

// Set stores v as element i.
func (a *Array[T]) Set(i int, v T) {
	if uint(i) < uint(a.direct) {
		p := a.place(i)
		a.storage.On(p.thread).Set(p.local, v)
	} else {
		a.store("upc.Set", a.locationOf("Set", i), v)
	}
}

// Get fills dst with the elements from index i on, across any number of blocks.
func (a *Array[T]) Get(i int, dst []T) {
	if p, ok := a.inOneBlock(i, len(dst)); ok {
		a.storage.On(p.thread).Get(p.local, dst)
	} else {
		a.run("Get", i, len(dst)).get(dst)
	}
}

// Put copies src to the elements from index i on, across any number of blocks.
func (a *Array[T]) Put(i int, src []T) {
	if p, ok := a.inOneBlock(i, len(src)); ok {
		a.storage.On(p.thread).Put(p.local, src)
	} else {
		a.run("Put", i, len(src)).put(src)
	}
}

// inOneBlock returns where the n elements from i on start, if one copy can move them.
func (a *Array[T]) inOneBlock(i, n int) (location, bool) {
	if uint(i) >= uint(a.direct) || n > a.direct-i {
		return location{}, false
	}
	p := a.place(i)
	return p, a.block == Indefinite || n <= a.block-p.phase
}

// Local returns the elements that this PE owns, in the order of their indices.
// As with [shmem.Array.Local], the use of the slice cannot be checked.
func (a *Array[T]) Local() []T {
	a.checkLive("Local")
	a.beforeRead()
	return a.storage.Local()[:a.owned(a.pe.Rank(), a.n)]
}

// Owned yields the index and the address of each element that this PE owns, in order.
//
// UPC: upc_forall, with the element's address as its affinity.
func (a *Array[T]) Owned() iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		local := a.Local()
		i, left := a.index(a.pe.Rank(), 0), a.block
		for j := range local {
			if !yield(i, &local[j]) {
				return
			}
			if i, left = i+1, left-1; left == 0 {
				i, left = i+(a.threads-1)*a.block, a.block
			}
		}
	}
}

func (a *Array[T]) load(call string, p location) T {
	if pe := coreOf(a.pe); !pe.Can.NearDirect {
		defer pe.ObserveTransfer(event.Get, call, p.thread, mem.SizeOf[T]()).End()
	}
	a.beforeRead()
	return a.storage.On(p.thread).At(p.local)
}

func (a *Array[T]) store(call string, p location, v T) {
	if pe := coreOf(a.pe); !pe.Can.NearDirect {
		defer pe.ObserveTransfer(event.Put, call, p.thread, mem.SizeOf[T]()).End()
	}
	a.storage.On(p.thread).Set(p.local, v)
	a.afterWrite()
}

// afterWrite keeps a transport from letting a later write or read overtake this one.
func (a *Array[T]) afterWrite() {
	if !staysInOrder(a.pe) {
		a.pe.Fence()
		a.issued.Add(1)
	}
}

func (a *Array[T]) beforeRead() {
	if issued := a.issued.Load(); a.completed.Load() < issued {
		a.pe.Quiet()
		a.completed.Store(issued)
	}
}

func (a *Array[T]) locationOf(call string, i int) location {
	a.checkIndex(call, i)
	return a.place(i)
}

// place is advance from the array's start, without a division.
func (a *Array[T]) place(i int) location {
	return atom.Inline(func() location {
		if a.block == Indefinite {
			return location{local: i}
		}
		blocks, phase := a.byBlock.divide(i)
		rows, thread := a.byThreads.divide(blocks)
		return location{thread, phase, rows*a.block + phase}
	})
}

// has reports whether p is one of the array's elements.
func (a *Array[T]) has(p location) bool {
	if a.block == Indefinite {
		return p.thread == 0 && uint(p.local) < uint(a.n)
	}
	return uint(p.local) < uint(a.inWholeRows+min(max(a.inLastRow-p.thread*a.block, 0), a.block))
}

func (a *Array[T]) run(call string, i, n int) Pointer[T] {
	a.checkLive(call)
	if uint(i) > uint(a.n) || n > a.n-i {
		panic(faultf(a.pe, call, "range [%d:%d] is outside an array of length %d", i, i+n, a.n))
	}
	return a.Pointer(i)
}

func (a *Array[T]) checkIndex(call string, i int) {
	if uint(i) >= uint(a.n) || a.id == 0 {
		a.checkLive(call)
		panic(faultf(a.pe, call, "index %d is outside an array of length %d", i, a.n))
	}
}

func (a *Array[T]) checkLive(call string) {
	if a.id == 0 {
		panic(faultf(a.pe, call, "memory used after Free"))
	}
}
