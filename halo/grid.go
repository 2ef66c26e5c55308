package halo

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/farside/farside/shmem"
)

// A Grid is an array of any number of dimensions, cut into one box for each PE. Each box has a rim of ghost cells, which includes the corners.
//
// Past an edge of the grid that is not periodic, the rim belongs to the program: exchanges leave it alone, so it can hold boundary values.
type Grid[T any] struct {
	exchanger[T]
	layout  layout
	width   int
	own     box
	framed  box // own, with its rim
	strides []int
}

// NewGrid returns a grid of zeros, with so many cells in each dimension, and a rim of the given width. Periodic has a value for
// each dimension, or one for all, or none. In a periodic dimension, the rim past one edge holds the cells at the other.
//
// The boxes are as near to cubes as the number of PEs allows. They depend only on that number and on shape, so grids of one
// shape have the same bounds. If the grid is small, a PE's box may be empty. The rim may be wider than a box.
//
// NewGrid is collective over the world, with equal arguments.
func NewGrid[T any](pe *shmem.PE, shape []int, width int, periodic ...bool) (*Grid[T], error) {
	g := &Grid[T]{width: width}
	g.pe, g.kind = pe, "halo.Grid"
	if err := g.build(shape, periodic); err != nil {
		return nil, g.abandon("halo.NewGrid", err)
	}
	return g, nil
}

func (g *Grid[T]) build(shape []int, periodic []bool) (err error) {
	if err := agree(g.pe.World(), fmt.Sprintf("type %v, shape %v, width %d, periodic %v", reflect.TypeFor[T](), shape, g.width, periodic)); err != nil {
		return err
	}
	if g.layout, err = newLayout(shape, g.width, periodic); err != nil {
		return err
	}
	g.layout.cut(g.pe.Size())
	g.own, g.framed = g.layout.boxOf(g.pe.Rank()), g.framedOf(g.pe.Rank())
	g.strides = g.framed.strides()
	if err := g.allocCells(g.framed.volume()); err != nil {
		return err
	}
	g.ghosts, err = g.connect("Exchange", g.findNeighbours(), true)
	return err
}

func newLayout(shape []int, width int, periodic []bool) (layout, error) {
	whole := box{make([]int, len(shape)), shape}
	switch {
	case len(shape) == 0:
		return nil, errors.New("the shape has no dimensions")
	case slices.Min(shape) < 0:
		return nil, fmt.Errorf("the shape %v has a negative length", shape)
	case width < 0:
		return nil, fmt.Errorf("the width %d is negative", width)
	case len(periodic) > 1 && len(periodic) != len(shape):
		return nil, fmt.Errorf("periodic has %d values for %d dimensions", len(periodic), len(shape))
	case max(width, slices.Max(shape)) >= mostCells || whole.widened(width).volume() >= mostCells:
		return nil, fmt.Errorf("the shape %v with a rim of %d has 2^60 cells or more", shape, width)
	}
	l := make(layout, len(shape))
	for d, length := range shape {
		l[d] = axis{length: length, shares: 1, isPeriodic: len(periodic) > 0 && periodic[d%len(periodic)]}
	}
	return l, nil
}

func (g *Grid[T]) framedOf(rank int) box { return g.layout.boxOf(rank).widened(g.width) }

// findNeighbours tells each PE which of its cells are in the caller's rim, and where.
func (g *Grid[T]) findNeighbours() (neighbours []neighbour) {
	from, to := make([][]stripe, g.pe.Size()), make([][]stripe, g.pe.Size())
	for p := range g.layout.partsOf(g.framed) {
		if p.owner != g.pe.Rank() || !slices.Equal(p.lo, p.home.lo) {
			from[p.owner] = append(from[p.owner], p.home.stripesIn(g.framedOf(p.owner))...)
			to[p.owner] = append(to[p.owner], p.stripesIn(g.framed)...)
		}
	}
	wanted, landings := shmem.Exchange(g.pe.World(), from), shmem.Exchange(g.pe.World(), to)
	for rank := range wanted {
		n := neighbour{rank: rank, landing: landings[rank]}
		n.out.add(wanted[rank]...)
		n.in.add(to[rank]...)
		if n.in.size+n.out.size > 0 {
			neighbours = append(neighbours, n)
		}
	}
	return neighbours
}

// Shape returns the number of cells in each dimension of the whole grid.
func (g *Grid[T]) Shape() (shape []int) {
	for _, a := range g.layout {
		shape = append(shape, a.length)
	}
	return shape
}

// Bounds returns the caller's box in global coordinates: from lo up to but not including hi, in each dimension.
func (g *Grid[T]) Bounds() (lo, hi []int) { return slices.Clone(g.own.lo), slices.Clone(g.own.hi) }

// Cells returns the caller's box with its rim, in row-major order. It is the same slice until Free.
func (g *Grid[T]) Cells() []T {
	g.checkLive("Cells")
	return g.cells
}

// Strides returns how far apart two cells lie in [Grid.Cells], if they are one step apart in each dimension. The last stride is 1.
func (g *Grid[T]) Strides() []int { return slices.Clone(g.strides) }

// Index returns the place in [Grid.Cells] of a global coordinate. That may lie in the rim, so it may be -1, for example.
// Index panics if it is beyond the rim.
func (g *Grid[T]) Index(at ...int) (place int) {
	if len(at) != len(g.strides) {
		panic(g.misuse("Index", "%d coordinates were given for %d dimensions", len(at), len(g.strides)))
	}
	lo, hi := g.framed.lo[:len(at)], g.framed.hi[:len(at)]
	for d, x := range at {
		if x < lo[d] || x >= hi[d] {
			panic(g.misuse("Index", "%v is outside this PE's box, from %v to %v, and its rim of %d", slices.Clone(at), g.own.lo, g.own.hi, g.width))
		}
		place += (x - lo[d]) * g.strides[d]
	}
	return place
}
