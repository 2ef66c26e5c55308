package upc

import (
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/shmem"
)

// copyBuffer is how many bytes Copy moves at a time.
const copyBuffer = 64 << 10

// Get fills dst with the elements from p on, across any number of blocks.
//
// UPC: upc_memget, which stays on one thread as an [Indefinite] pointer does.
func (p Pointer[T]) Get(dst []T) {
	p.checkRun("Get", len(dst))
	p.get(dst)
}

// Put copies src to the elements from p on, across any number of blocks.
//
// UPC: upc_memput.
func (p Pointer[T]) Put(src []T) {
	p.checkRun("Put", len(src))
	p.put(src)
}

// Copy copies n elements between shared arrays of any block sizes. It is not
// collective. Runs may overlap if one is the other moved along by [Pointer.Add].
//
// UPC: upc_memcpy.
func Copy[T any](dst, src Pointer[T], n int) {
	dst.checkRun("Copy", n)
	src.checkRun("Copy", n)
	if pe := coreOf(dst.array.pe); !pe.Can.NearDirect {
		category, target := event.Put, dst.soleOwner(n)
		if me, from := dst.array.pe.Rank(), src.soleOwner(n); target == me && from != me {
			category, target = event.Get, from
		}
		defer pe.ObserveTransfer(category, "upc.Copy", target, n*mem.SizeOf[T]()).End()
	}
	backwards := false
	if dst.overlaps(src, n) {
		k, ok := src.layout("Copy").distance(src.location(), dst.location())
		if !ok || dst.BlockSize() != src.BlockSize() {
			panic(faultf(dst.array.pe, "Copy", "the runs from %v and %v overlap, and are laid out differently", dst, src))
		}
		backwards = k > 0
	}
	buffer := make([]T, min(n, copyBuffer/max(mem.SizeOf[T](), 1)+1))
	for done := 0; done < n; done += len(buffer) {
		buffer = buffer[:min(len(buffer), n-done)]
		at := done
		if backwards {
			at = n - done - len(buffer)
		}
		src.Add(at).get(buffer)
		dst.Add(at).put(buffer)
	}
}

func (p Pointer[T]) get(dst []T) {
	defer coreOf(p.array.pe).ObserveTransfer(event.Get, "upc.Get", p.soleOwner(len(dst)), len(mem.Bytes(dst))).End()
	a := p.array
	a.beforeRead()
	if coreOf(a.pe).Can.AllDirect {
		p.eachBlock(dst, shmem.Remote[T].Get)
		return
	}
	p.eachBlock(dst, shmem.Remote[T].GetNBI) // one round trip for all of them
	a.pe.Quiet()
}

func (p Pointer[T]) put(src []T) {
	defer coreOf(p.array.pe).ObserveTransfer(event.Put, "upc.Put", p.soleOwner(len(src)), len(mem.Bytes(src))).End()
	p.eachBlock(src, shmem.Remote[T].Put)
	p.array.afterWrite()
}

// eachBlock calls move for each block of a checked run, with the part of s that matches it.
func (p Pointer[T]) eachBlock(s []T, move func(r shmem.Remote[T], local int, part []T)) {
	a, at := p.array, p.location()
	for len(s) > 0 {
		n := len(s)
		if p.BlockSize() != Indefinite && a.threads > 1 {
			n = min(n, p.BlockSize()-at.phase)
		}
		move(a.storage.On(at.thread), at.local, s[:n])
		s, at = s[n:], location{at.thread + 1, 0, at.local - at.phase}
		if at.thread == a.threads {
			at.thread, at.local = 0, at.local+p.BlockSize()
		}
	}
}

// checkRun panics unless the n elements from p on are all in its array.
func (p Pointer[T]) checkRun(call string, n int) {
	l, a := p.layout(call), p.array
	inside := uint(n) <= uint(a.n)
	for turn := 0; inside && turn < a.threads; turn++ {
		thread := (p.Thread() + turn) % a.threads
		lo, hi := l.part(p.location(), n, thread)
		if lo == hi { // and the run reaches no later thread either
			break
		}
		inside = 0 <= lo && lo < hi && hi <= a.owned(thread, a.n)
	}
	if !inside {
		panic(faultf(a.pe, call, "%d elements from %v are not all inside an array of length %d", n, p, a.n))
	}
}

// overlaps reports whether two checked runs of n elements share one.
func (p Pointer[T]) overlaps(q Pointer[T], n int) bool {
	if p.array != q.array {
		return false
	}
	threads := p.array.threads
	for thread := range threads {
		pLo, pHi := layout{p.BlockSize(), threads}.part(p.location(), n, thread)
		qLo, qHi := layout{q.BlockSize(), threads}.part(q.location(), n, thread)
		if max(pLo, qLo) < min(pHi, qHi) {
			return true
		}
	}
	return false
}

// soleOwner returns the thread that holds all n elements from p, or event.None.
func (p Pointer[T]) soleOwner(n int) int {
	if p.BlockSize() == Indefinite || p.array.threads == 1 || n <= p.BlockSize()-p.phase {
		return p.Thread()
	}
	return event.None
}
