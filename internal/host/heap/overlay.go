package heap

import "github.com/farside/farside/internal/base/sys"

// An overlay is a range of this PE's part over which the binding has mapped a file of its own. The heap's file has no pages there.
type overlay struct {
	lo, hi int
	view   []byte // where the program sees the end of the range
}

// Overlaid says that a file is mapped over n bytes at a Ref, and that the program uses the last of them through another mapping, view.
func (h *Heap) Overlaid(at Ref, n int, view []byte) {
	p, offset := &h.ahead, int(at&(1<<RefOffsetBits-1))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arenas[at>>RefOffsetBits].overlay = overlay{offset, offset + n, view}
}

func (o overlay) meets(slab int) bool { return o.lo < (slab+1)*slabSize && slab*slabSize < o.hi }

// splits reports whether a slab is not one huge page's worth of one file.
func (o overlay) splits(slab int) bool {
	return o.meets(slab) && (o.lo%slabSize != 0 || (slab+1)*slabSize > o.hi)
}

// mapIn is for slabs that have become huge. The view is not aligned to them, so each of its pages would still fault.
func (o overlay) mapIn(first, end int) {
	start := o.hi - len(o.view)
	if lo, hi := max(first*slabSize, start), min(end*slabSize, o.hi); lo < hi {
		_ = sys.MapIn(o.view[lo-start : hi-start]) // only speed depends on it
	}
}
