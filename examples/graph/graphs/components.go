package graphs

import (
	"slices"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

// A Component is a set of vertices that edges connect, whichever way they point.
type Component struct {
	Least uint64 // of its IDs
	Size  int
}

// Components returns the component of each vertex.
func (g *Graph) Components() ([]Component, error) {
	roots, err := g.roots()
	if err != nil {
		return nil, err
	}
	byRoot, err := dist.NewMap[vertex](g.pe, func(a, b Component) Component { return Component{min(a.Least, b.Least), a.Size + b.Size} })
	if err != nil {
		return nil, err
	}
	defer byRoot.Free()
	for place, root := range roots {
		byRoot.Add(root, Component{g.IDs[place], 1})
	}
	dist.Wait(g.pe)
	components := make([]Component, len(roots))
	byRoot.Get(roots, components, nil)
	return components, nil
}

// roots is Rem's union-find, with each step taken by the vertex's owner. A vertex's parent is never above it.
func (g *Graph) roots() (parents []vertex, err error) {
	for place := range g.IDs {
		parents = append(parents, g.own(place))
	}
	var unions *dist.Mailbox[[2]vertex]
	join := func(a, b vertex) {
		for high, low := max(a, b), min(a, b); high != low; {
			if g.owner(high) != g.pe.Rank() {
				unions.Send(g.owner(high), [2]vertex{high, low})
				return
			}
			parent := parents[g.place(high)]
			parents[g.place(high)] = min(parent, low)
			if parent == high {
				return
			}
			high, low = max(parent, low), min(parent, low)
		}
	}
	if unions, err = dist.NewMailbox(g.pe, func(_ int, pairs [][2]vertex) {
		for _, p := range pairs {
			join(p[0], p[1])
		}
	}); err != nil {
		return nil, err
	}
	for place := range g.IDs {
		for _, v := range g.edgesOf(place) {
			join(g.own(place), v)
		}
	}
	unions.Free()
	return parents, g.shorten(parents)
}

// shorten replaces parents with theirs, until all are roots.
func (g *Graph) shorten(parents []vertex) error {
	parentOf, err := dist.NewService(g.pe, func(_ int, places []uint32, replies []vertex) {
		for i, place := range places {
			replies[i] = parents[place]
		}
	})
	if err != nil {
		return err
	}
	defer parentOf.Free()
	above := make([]vertex, len(parents))
	for changes := 1; shmem.ReduceValue(g.pe.World(), shmem.OpMax, changes) > 0; copy(parents, above) {
		for place, parent := range parents {
			parentOf.Ask(g.owner(parent), g.place(parent), &above[place])
		}
		dist.Wait(g.pe)
		if slices.Equal(parents, above) {
			changes = 0
		} else {
			changes = 1
		}
	}
	return nil
}
