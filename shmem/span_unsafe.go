package shmem

import (
	"unsafe"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
)

// A span is a run of elements in one PE's copy of a block. Blocks are aligned
// for any type, and base is used only while its block lives.
//
// A span is four words, the most that the compiler keeps in registers.
type span struct {
	base  unsafe.Pointer
	n     int
	block *core.Block
	route route
}

type route struct {
	rank    int32
	context core.ContextID
}

func spanOf(b *core.Block, n int) span { return span{base: mem.Pointer(b.In(0)), n: n, block: b} }

// plus returns the span of n elements that starts so many bytes further on.
func (s span) plus(bytes, n int) span {
	s.base, s.n = unsafe.Add(s.base, bytes), n
	if n == 0 {
		s.base = unsafe.Add(s.base, -bytes) // never point past the end of the memory
	}
	return s
}

// on is on the hot path, and must inline into the user's code. It takes its slow path as
// a parameter because the inliner charges less for calling one than for calling a function.
func (s *span) on(rank, stride int, slow func(*span, int) span) span {
	if uint(rank-s.block.First) >= uint(s.block.InARow) {
		return slow(s, rank)
	}
	return span{unsafe.Add(s.base, (rank-s.block.First)*stride), s.n, s.block, route{rank: int32(rank)}}
}

// onAny is on for every other PE.
func onAny(s *span, rank int) span {
	if far := s.block.Far(rank); far != nil {
		return span{s.base, s.n, far, route{rank: int32(rank)}}
	}
	s.checkLive("On")
	s.block.PE.CheckRank("On", rank, s.block.PE.Size(), "job")
	via, distance := s.block.Toward(rank)
	return span{unsafe.Add(s.base, distance), s.n, via, route{rank: int32(rank)}}
}

func (s *span) onTeam(t *Team, member int) span {
	if t != nil && s.block != nil {
		if rank := t.core().RankIfLive(member); s.inARow(rank) {
			return s.near(rank, core.DefaultContext)
		}
	}
	s.checkLive("OnTeam")
	return onAny(s, t.member("OnTeam").WorldRank("OnTeam", member))
}

func (s *span) onContext(c *Context, member int) span {
	if id, live := c.core().IDIfLive(); live && s.block != nil {
		if rank := c.core().Team().RankIfLive(member); s.inARow(rank) {
			return s.near(rank, id)
		}
	}
	s.checkLive("OnContext")
	view := onAny(s, c.made("OnContext").Team().WorldRank("OnContext", member))
	view.route.context = c.core().ID("OnContext")
	return view
}

func (s *span) inARow(rank int) bool { return uint(rank-s.block.First) < uint(s.block.InARow) }

func (s *span) near(rank int, context core.ContextID) span {
	return span{unsafe.Add(s.base, (rank-s.block.First)*s.block.Stride), s.n, s.block, route{int32(rank), context}}
}

// own returns the address of an element, whose index has been checked, in the caller's copy.
func (a *Array[T]) own(i int) *T {
	var element T
	return (*T)(unsafe.Add(a.base, a.toOwn+i*int(unsafe.Sizeof(element))))
}

func (r Remote[T]) elements() []T { return unsafe.Slice((*T)(r.base), r.n) }

// element returns the address of an element whose index has been checked.
func (s span) element(i int, size uintptr) unsafe.Pointer { return unsafe.Add(s.base, uintptr(i)*size) }

// target returns the address of the span's byte at an offset, for the transport.
func (s span) target(offset int) core.Target {
	rank := int(s.route.rank)
	_, distance := s.block.Toward(rank)
	offset += int(uintptr(s.base)-mem.Address(s.block.In(0))) - distance
	return core.Target{At: s.block.Ref(), Rank: rank, Context: s.route.context}.Plus(offset)
}

// Field returns a view of one field of element i, as an array of length 1. It
// lets atomics and puts act on that field alone:
//
//	hits := shmem.Field(pages.On(owner), i, func(p *Page) *int64 { return &p.Hits })
//	shmem.Add(hits, 0, 1)
//
// Pick must only take an address. Field panics if that is outside the element.
func Field[S, F any](r Remote[S], i int, pick func(*S) *F) Remote[F] {
	r.checkIndex("Field", i)
	size := mem.SizeOf[S]()
	element := r.element(i, uintptr(size))
	offset := int(uintptr(unsafe.Pointer(pick((*S)(element)))) - uintptr(element))
	if offset < 0 || offset > size-mem.SizeOf[F]() || checkPlain[F]() != nil {
		panic(r.block.PE.Faultf("Field", "the function did not return a field of its argument"))
	}
	return Remote[F]{span: r.plus(i*size+offset, 1)}
}
