package halo

import "github.com/farside/farside/dist"

// Stored makes a plan a [dist.Part], for the world. A file has the whole vector by global index, so it loads into a plan
// of that length with any split, at any job size. [dist.Load] ends with an exchange.
func (p *Plan[T]) Stored() []any {
	p.checkIdle("Stored")
	return []any{dist.Share(p.Owned(), p.Len()), dist.AfterLoad(p.Exchange)}
}

// Stored makes a grid a [dist.Part], for the world. A file has its shape and its cells, so it loads into a grid
// of that shape with any width, at any job size. [dist.Load] ends with an exchange.
//
// No ghosts are saved. So the rim past an edge that is not periodic keeps what the program has put there.
func (g *Grid[T]) Stored() []any {
	g.checkIdle("Stored")
	shape := g.Shape()
	return []any{dist.Global(shape, byIndex(shape, g.Get), byIndex(shape, g.Put)), dist.AfterLoad(g.Exchange)}
}

// byIndex turns a function that moves a box into one that moves a run of cells, in row-major order. A run is at most two boxes for each dimension.
func byIndex[T any](shape []int, move func(cells []T, lo, hi []int)) func(index int, cells []T) {
	whole := box{make([]int, len(shape)), shape}
	strides := whole.strides()
	return func(index int, cells []T) {
		for len(cells) > 0 {
			// The box has one layer in each dimension before d, some in d, and all in the later ones.
			b, d := whole.widened(0), 0
			for ; ; d++ {
				b.lo[d] = index / strides[d] % shape[d]
				b.hi[d] = b.lo[d] + 1
				if index%strides[d] == 0 && strides[d] <= len(cells) {
					break
				}
			}
			b.hi[d] = min(shape[d], b.lo[d]+len(cells)/strides[d])
			move(cells, b.lo, b.hi)
			index, cells = index+b.volume(), cells[b.volume():]
		}
	}
}
