package shmem_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A change allocates the array in an empty slot, and resizes or frees the one in a full slot.
type change struct {
	Slot, Size, Align int
	Free              bool
}

var changes = rapid.Custom(func(t *rapid.T) change {
	return change{
		Slot:  rapid.IntRange(0, 5).Draw(t, "slot"),
		Size:  rapid.IntRange(0, rapid.SampledFrom([]int{130, 130, 9000, 9000, 400 << 10}).Draw(t, "most")).Draw(t, "size"),
		Align: rapid.SampledFrom([]int{0, 0, 0, 1, 8, 128, 4096, 256 << 10}).Draw(t, "align"),
		Free:  rapid.Bool().Draw(t, "free"),
	}
})

func TestAllocatorMatchesAModel(t *testing.T) {
	eachTransport(t, func(t *testing.T, tr transport) {
		rapid.Check(t, func(rt *rapid.T) {
			size, all := rapid.IntRange(1, 3).Draw(rt, "PEs"), rapid.SliceOfN(changes, 20, 60).Draw(rt, "changes")
			tr.run(property{t, rt}, size, func(pe *shmem.PE) { applyChanges(property{t, rt}, pe, all) })
		})
	})
}

// applyChanges has a peer fill each new array, so that any overlap spoils another's contents.
func applyChanges(t testing.TB, pe *shmem.PE, all []change) {
	var slots [6]struct {
		array *shmem.Array[byte]
		want  []byte
		align int
	}
	for i, c := range all {
		s := &slots[c.Slot]
		switch {
		case s.array == nil && c.Align == 0:
			s.array, s.want, s.align = alloc[byte](pe, c.Size), nil, 64
		case s.array == nil:
			s.array, s.want, s.align = must.Get(shmem.AllocAligned[byte](pe, c.Size, c.Align)), nil, max(c.Align, 64)
		case c.Free:
			equalSlices(t, pe, fmt.Sprint("before change ", i), s.array.Local(), s.want)
			s.array.Free()
			s.array = nil
			continue
		default:
			equal(t, pe, "Resize", s.array.Resize(c.Size), nil)
		}
		kept := make([]byte, c.Size)
		copy(kept, s.want)
		equalSlices(t, pe, fmt.Sprint("after change ", i), s.array.Local(), kept)
		if c.Size > 0 {
			equal(t, pe, "misalignment", mem.Address(s.array.Local())%uintptr(s.align), 0)
		}
		pe.Barrier()
		s.array.On(next(pe)).Put(0, noise[byte](c.Size, i, next(pe)))
		pe.Barrier()
		s.want = noise[byte](c.Size, i, pe.Rank())
	}
	for _, s := range slots {
		if s.array != nil {
			equalSlices(t, pe, "at the end", s.array.Local(), s.want)
		}
	}
}

func TestAllocAndResizeCompletePuts(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		a := alloc[int](pe, 2)
		a.On(next(pe)).Set(0, pe.Rank()+1)
		alloc[int](pe, 1) // also leaves a no room to grow in place
		equal(t, pe, "after Alloc", a.Local()[0], previous(pe)+1)
		a.On(next(pe)).Set(1, pe.Rank()+2)
		equal(t, pe, "Resize", a.Resize(100), nil)
		a.On(next(pe)).Set(2, pe.Rank()+3)
		pe.Barrier()
		equalSlices(t, pe, "after Resize", a.Local()[:4], []int{previous(pe) + 1, previous(pe) + 2, previous(pe) + 3, 0})
	})
}

// So much is zeroed page by page, which must spare the neighbours.
func TestFreeingMuchKeepsTheRest(t *testing.T) {
	run(t, 2, func(pe *shmem.PE) {
		const large = 9 << 20
		alloc[byte](pe, 2*large).Free() // so that one arena holds all that follows
		before := allocWith(pe, noise[byte](300<<10+1, 1)...)
		middle := allocWith(pe, slices.Repeat([]byte{1}, large)...)
		after := allocWith(pe, noise[byte](300<<10+1, 2)...)
		equal(t, pe, "shrinking", middle.Resize(3), nil)
		equal(t, pe, "growing", middle.Resize(large), nil)
		equalSlices(t, pe, "resized", middle.Local(), append([]byte{1, 1, 1}, make([]byte, large-3)...))
		middle.Free()
		equalSlices(t, pe, "before", before.Local(), noise[byte](300<<10+1, 1))
		equalSlices(t, pe, "after", after.Local(), noise[byte](300<<10+1, 2))
	})
}

func TestFailedAllocationsLetTheJobGoOn(t *testing.T) {
	type node struct {
		Value int
		Links [2]struct{ Next *int }
	}
	eachSize(t, []int{1, 3, 9}, func(t *testing.T, size int) {
		run(t, size, func(pe *shmem.PE) {
			fails := func(want string, noMemory bool) func(any, error) {
				return func(_ any, err error) {
					equal(t, pe, "error", fmt.Sprint(err), fmt.Sprintf("shmem: PE %d: %s", pe.Rank(), want))
					equal(t, pe, want+": is ErrNoMemory", errors.Is(err, shmem.ErrNoMemory), noMemory)
				}
			}
			tooMuch := func(call string, held int) string {
				return fmt.Sprintf("%s: not enough memory: %d bytes asked for and %d in use, on a host that allows %d", call, 1<<60, held, sys.Limit())
			}
			a := allocWith[byte](pe, 1, 2, 3)
			view := a.On(next(pe))

			fails(tooMuch("Alloc", 64), true)(shmem.Alloc[byte](pe, 1<<60))
			fails(tooMuch("Resize", 0), true)(nil, a.Resize(1<<60))
			fails("Alloc: not enough memory: 9223372036854775807 elements of 8 bytes overflow", true)(shmem.Alloc[int](pe, math.MaxInt))
			fails("Alloc: the length -1 is negative", false)(shmem.Alloc[int](pe, -1))
			fails("Resize: the length -2 is negative", false)(nil, a.Resize(-2))
			for _, align := range []int{-8, 24, 1 << 31} {
				fails(fmt.Sprintf("AllocAligned: the alignment %d is not a power of two up to 1073741824", align), false)(shmem.AllocAligned[int](pe, 1, align))
			}
			fails("Alloc: type string cannot be shared between PEs: string holds a pointer (string)", false)(shmem.Alloc[string](pe, 1))
			fails("Alloc: type []int cannot be shared between PEs: []int holds a pointer (slice)", false)(shmem.Alloc[[]int](pe, 0))
			fails("Alloc: type shmem_test.node cannot be shared between PEs: shmem_test.node.Links[i].Next holds a pointer (ptr)", false)(shmem.Alloc[node](pe, 1))

			equal(t, pe, "the array that was not resized", view.At(2), 3)
			b := alloc[int](pe, 1)
			b.On(next(pe)).Set(0, pe.Rank())
			pe.Barrier()
			equal(t, pe, "a later array", b.Local()[0], previous(pe))
		})
	})
}
