package engine

import (
	"math"
	"slices"

	"github.com/farside/farside/internal/core/distcore"
)

// A grid lays the PEs out in rows, host by host. A PE has links to those in its row and in
// its column, so a frame takes at most two hops. A small job has one row.
type grid struct {
	width, rows int
	self        int     // the caller's place
	rankAt      []int32 // by place
	placeOf     []int32 // by rank
}

func newGrid(pe *distcore.PE, directUpTo int) grid {
	n, hostOf := pe.Size(), pe.HostOf()
	g := grid{width: n, rankAt: make([]int32, n), placeOf: make([]int32, n)}
	for rank := range g.rankAt {
		g.rankAt[rank] = int32(rank)
	}
	if n > directUpTo {
		g.width = int(math.Ceil(math.Sqrt(float64(n))))
	}
	if n > directUpTo && hostOf != nil {
		slices.SortStableFunc(g.rankAt, func(a, b int32) int { return int(hostOf[a] - hostOf[b]) })
		onFirst := slices.IndexFunc(g.rankAt, func(rank int32) bool { return hostOf[rank] != hostOf[g.rankAt[0]] })
		if onFirst >= g.width/4 && onFirst <= 4*g.width { // a row for each host, unless that takes far more links
			g.width = onFirst
		}
	}
	for place, rank := range g.rankAt {
		g.placeOf[rank] = int32(place)
	}
	g.rows, g.self = (n+g.width-1)/g.width, int(g.placeOf[pe.Rank()])
	return g
}

func (g *grid) isDirect() bool { return g.rows == 1 }

func (g *grid) linkCount() int {
	if g.isDirect() {
		return g.width
	}
	return g.width + g.rows
}

// linkOf returns the number that one place has for its link to another, in its row or column.
func (g *grid) linkOf(place, peer int) int {
	if place/g.width == peer/g.width {
		return peer % g.width
	}
	return g.width + peer/g.width
}

// peerOf undoes linkOf for the caller. The place may be past the last.
func (g *grid) peerOf(link int) int {
	if link < g.width {
		return g.self - g.self%g.width + link
	}
	return (link-g.width)*g.width + g.self%g.width
}

// route returns the link on which a frame for another PE leaves: along the row if it can, and else along the column.
func (g *grid) route(rank int) int {
	if g.isDirect() {
		return rank
	}
	place := int(g.placeOf[rank])
	if next := g.peerOf(place % g.width); next != g.self && next < len(g.rankAt) {
		return place % g.width
	}
	return g.width + place/g.width
}

// batchSizes keeps a PE's buffers within a few megabytes. With two hops, many lanes share a link, and their frames travel together.
func (g *grid) batchSizes(largest int) (ofLink, ofLane int) {
	ofLink = min(max(2<<20/g.linkCount(), 8<<10), largest) &^ (frameAlign - 1)
	if g.isDirect() {
		return ofLink, ofLink
	}
	return ofLink, min(max(4<<20/len(g.rankAt), 512), 2<<10, ofLink) &^ (frameAlign - 1)
}
