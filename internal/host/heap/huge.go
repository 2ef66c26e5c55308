package heap

import (
	"sync"
	"time"
)

const (
	// hugeFrom is the least live memory that outgrows a processor's cache of address translations.
	hugeFrom = 8 << 20
	// hugeRest is the pause before each pass over the heap.
	hugeRest = time.Second
	// To make a huge page can take as long as it did to touch its bytes, which only a long job wins
	// back. So the work comes in spells, each followed by a pause that many times as long.
	hugeSpell = 2 * time.Millisecond
	hugePause = 32
)

// hugePages turns the parts of this PE's memory in which every page is touched into huge pages. That commits nothing new.
type hugePages struct {
	sync.Mutex // keeps arenas mapped
	timer      *time.Timer
	committed  int64 // at the start of the last pass
	arena      int   // where the pass goes on
	offset     int
}

func (h *Heap) watchDensity() {
	// A huge page goes to the first of the nodes that have most of its pages, so interleaved memory would all end up on one.
	if p := &h.huge; p.timer == nil && h.backing.hugePage() > 0 && !h.home.Interleaves() {
		p.Lock()
		defer p.Unlock()
		p.timer = time.AfterFunc(hugeRest, h.collapseSome)
	}
}

func (p *hugePages) stop() {
	p.Lock()
	defer p.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
}

func (h *Heap) collapseSome() {
	p := &h.huge
	p.Lock()
	defer p.Unlock()
	if p.timer == nil {
		return
	}
	if p.arena == 0 && p.offset == 0 {
		before := p.committed
		if p.committed = h.backing.committed(); p.committed == before {
			p.timer.Reset(hugeRest)
			return
		}
	}
	began, size := time.Now(), h.backing.hugePage()
	for arenas := *h.arenas.Load(); p.arena < len(arenas); p.arena, p.offset = p.arena+1, 0 {
		for a := arenas[p.arena]; p.offset+size <= a.Stride && a.Stride%size == 0; {
			h.backing.collapse(a, h.rank*a.Stride+p.offset)
			p.offset += size
			if time.Since(began) > hugeSpell {
				p.timer.Reset(hugePause * time.Since(began))
				return
			}
		}
	}
	p.arena, p.offset = 0, 0
	p.timer.Reset(hugeRest)
}
