package halo

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/farside/farside/shmem"
)

// A Plan is a vector of which each PE owns a run, in the order of ranks. Each PE also reads some elements of the others: its ghosts.
type Plan[T any] struct {
	exchanger[T]
	lo, hi, length int
	slots          []int32
	ghostIndices   []int
	folds          *channel[T]
}

// NewPlan returns a vector of zeros, of which the caller owns so many elements, and reads those at indices. The indices are
// global: they count from the first element of PE 0. They may be in any order, may repeat, and may be the caller's own.
// For a sparse matrix, they are the columns of the caller's rows.
//
// NewPlan is collective over the world. One PE's own elements and ghosts must together be fewer than 2^31.
func NewPlan[T any](pe *shmem.PE, owned int, indices []int) (*Plan[T], error) {
	p := new(Plan[T])
	p.pe, p.kind = pe, "halo.Plan"
	if err := p.build(owned, indices); err != nil {
		return nil, p.abandon("halo.NewPlan", err)
	}
	return p, nil
}

func (p *Plan[T]) build(owned int, indices []int) (err error) {
	world := p.pe.World()
	if err := agree(world, fmt.Sprint("type ", reflect.TypeFor[T]())); err != nil {
		return err
	}
	firsts := []int{0}
	for rank, n := range shmem.Gather(world, owned) {
		if n < 0 || n > math.MaxInt32 {
			return fmt.Errorf("PE %d would own %d elements, and the limits are 0 and 2^31-1", rank, n)
		}
		firsts = append(firsts, firsts[rank]+n)
	}
	p.lo, p.hi, p.length = firsts[world.Rank()], firsts[world.Rank()+1], firsts[world.Size()]
	p.slots, p.ghostIndices, err = numberGhosts(indices, p.lo, p.hi, p.length)
	if err := shmem.FirstError(world, err); err != nil {
		return err
	}
	if err := p.allocCells(owned + len(p.ghostIndices)); err != nil {
		return err
	}
	forward, back := p.findNeighbours(firsts)
	if p.ghosts, err = p.connect("Exchange", forward, true); err != nil {
		return err
	}
	p.folds, err = p.connect("Fold", back, false)
	return err
}

// findNeighbours tells each PE which of its elements the caller reads. Firsts has each PE's first index, and then the length.
func (p *Plan[T]) findNeighbours(firsts []int) (forward, back []neighbour) {
	// A request is the slot of the first ghost, and then the owner's slot for each.
	asked := make([][]int32, p.pe.Size())
	for rank, done := 0, 0; done < len(p.ghostIndices); rank++ {
		if n, _ := slices.BinarySearch(p.ghostIndices[done:], firsts[rank+1]); n > 0 {
			asked[rank] = append(make([]int32, 0, 1+n), int32(p.hi-p.lo+done))
			for _, index := range p.ghostIndices[done:][:n] {
				asked[rank] = append(asked[rank], int32(index-firsts[rank]))
			}
			done += n
		}
	}
	for rank, wanted := range shmem.Exchange(p.pe.World(), asked) {
		n, shared := neighbour{rank: rank}, selection{}
		if len(asked[rank]) > 0 {
			n.in = run(int(asked[rank][0]), len(asked[rank])-1)
		}
		if len(wanted) > 0 {
			n.out, shared = selectionOf(wanted[1:]), selection{indices: wanted[1:], size: len(wanted) - 1}
			n.landing = n.out.packedAt(int(wanted[0]))
		}
		if n.in.size+n.out.size > 0 {
			forward, back = append(forward, n), append(back, neighbour{rank: rank, out: n.in, in: shared})
		}
	}
	return forward, back
}

// Vector returns the caller's own elements, and then its ghosts. It is the same slice until Free.
func (p *Plan[T]) Vector() []T {
	p.checkLive("Vector")
	return p.cells
}

// Owned returns the start of [Plan.Vector]: the caller's own elements.
func (p *Plan[T]) Owned() []T {
	p.checkLive("Owned")
	return p.cells[: p.hi-p.lo : p.hi-p.lo]
}

// Slots returns where each of the indices that [NewPlan] was given lies in [Plan.Vector]. The plan does not use the slice itself.
func (p *Plan[T]) Slots() []int32 { return p.slots }

// Ghosts returns the global index of each ghost, in their order in [Plan.Vector], which is ascending.
func (p *Plan[T]) Ghosts() []int { return p.ghostIndices }

// Bounds returns the global indices of the caller's own elements: from lo up to but not including hi.
func (p *Plan[T]) Bounds() (lo, hi int) { return p.lo, p.hi }

// Len returns the length of the whole vector.
func (p *Plan[T]) Len() int { return p.length }
