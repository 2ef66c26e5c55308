package heap

import (
	"math"
	"time"
)

const (
	// The watcher rests for this share of the time since it last had work, within these bounds.
	// So it is late by a small part of what the program has spent on other things.
	restShare           = 64
	leastRest, mostRest = time.Millisecond, time.Second
	// To ask about so many pages takes a sixth as long as one fault. Each look waits for the faults that pay for the last.
	askedPerFault = 16
	// A program that has come through a run of slabs is expected to go on for as many.
	// While the run is short, it is for this many times as far, up to eagerSlabs.
	earlyGrowth = 8
	// Runs may end anywhere, as buckets do. So guesses ahead of them stop at eagerSlabs plus this share of the slabs in use.
	aheadShare = 4
)

// A watcher looks for the slabs that the PEs are touching, as the kernel tells nobody of a fault.
type watcher struct {
	timer     *time.Timer
	rest      time.Duration // for which the timer was set; zero if it is not
	hasKeys   bool          // see ExpectKeys
	looking   bool
	active    time.Time // when a block or a dense slab last came
	committed int64     // at the last look
	asked     int       // bytes that it asked about in vain
}

// ExpectKeys says that keys for RDMA may commit pages that no program has touched. A slab full of zeros is then no sign of use.
func (h *Heap) ExpectKeys() {
	h.ahead.mu.Lock()
	defer h.ahead.mu.Unlock()
	h.ahead.hasKeys = true
}

// alert has the watcher look soon.
func (p *aheadPages) alert() {
	p.active = time.Now()
	if !p.looking && p.rest != leastRest {
		p.sleep(leastRest)
	}
}

func (p *aheadPages) sleep(rest time.Duration) {
	p.rest = rest
	if p.timer == nil {
		p.timer = time.AfterFunc(rest, p.wake)
	} else {
		p.timer.Reset(rest)
	}
}

// stop leaves all blocks so far to their faults.
func (p *aheadPages) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.arenas {
		clear(s.owned)
	}
	p.rest = 0
	if p.timer != nil {
		p.timer.Stop()
	}
}

func (p *aheadPages) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.looking || p.rest == 0 {
		return
	}
	p.rest = 0
	if !p.hasOpenSlabs() {
		return
	}
	due := int64(max(slabSize/8, p.asked/askedPerFault*p.heap.ranks))
	if now := p.heap.backing.committed(); max(now-p.committed, p.committed-now) >= due {
		p.committed, p.asked, p.looking = now, 0, true
		for i := 0; i < len(p.arenas); i++ {
			p.look(p.arenas[i])
		}
		p.looking = false
	}
	if p.hasOpenSlabs() {
		p.sleep(min(max(time.Since(p.active)/restShare, leastRest), mostRest))
	}
}

func (p *aheadPages) hasOpenSlabs() bool {
	for _, s := range p.arenas {
		if s.nextOpen(0) >= 0 {
			return true
		}
	}
	return false
}

// A use is what the program seems to be doing to a run of slabs.
type use int

const (
	scattering use = iota
	filling
	clearing // filling with zeros, which leaves no sign in a huge page
)

// look finds the runs of slabs that have become dense.
func (p *aheadPages) look(s *slabs) {
	for i := s.nextOpen(0); i >= 0; i = s.nextOpen(i) {
		// The globals come first in their arena, so this skips no overlay.
		if !s.overlay.meets(i) {
			if next := (p.heap.backing.nextTouched(s.arena, s.start+i*slabSize) - s.start) / slabSize; next > i {
				i = min(next, s.count)
				continue
			}
		}
		lo, use := i, scattering
		for ; s.isOpen(i) && (i == lo || s.continues(i)); i++ {
			d, asked := s.density(i)
			if d == thin {
				p.asked += asked
				break
			}
			if d == filled {
				s.settled.add(i, i+1)
				if s.holdsData(i) {
					use = filling
				} else if p.hasKeys {
					break
				} else {
					use = clearing
				}
			}
		}
		if i == lo {
			i++
		} else {
			p.follow(s, lo, i, use)
		}
		p.letOthersIn()
	}
}

// follow makes huge pages of a run of slabs that have become dense, and of those that the program may come to next.
func (p *aheadPages) follow(s *slabs, lo, hi int, use use) {
	if use != scattering { // it will soon be there
		p.runAhead(s, lo, hi, use)
	}
	p.makeHuge(s, lo, lo+p.allowance(hi-lo, math.MaxInt))
	settled := s.settled.count(lo, hi)
	p.asked += (hi - lo - settled) * slabSize
	if settled == 0 { // as when a device has committed and pinned the pages, which says nothing of the program
		return
	}
	if use == scattering {
		p.runAhead(s, lo, hi, use)
	}
	p.wary, p.active = false, time.Now()
}

func (p *aheadPages) runAhead(s *slabs, lo, hi int, use use) {
	first, end := s.widen(lo, hi, s.settled.has)
	up, down := end == hi, first == lo // a run can grow only where it has just grown
	if use == clearing && up != down { // it has come through all of the run, for all that anyone can tell
		p.unguess(s, first, end)
	}
	if !p.heap.home.IgnoresToucher() {
		return
	}
	ahead := max(end-first, min(earlyGrowth*(end-first), eagerSlabs))
	below, above := s.widen(lo, hi, func(i int) bool { return down && lo-ahead <= i && i < lo || up && hi <= i && i < hi+ahead })
	limit := eagerSlabs + p.inUse()/aheadShare
	p.makeHuge(s, hi, hi+p.allowance(above-hi, limit))
	p.makeHuge(s, lo-p.allowance(lo-below, limit), lo)
}

func (p *aheadPages) inUse() (slabs int) {
	for _, s := range p.arenas {
		slabs += s.settled.count(0, s.count)
	}
	return slabs - p.guessed
}
