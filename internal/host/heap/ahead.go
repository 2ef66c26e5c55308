package heap

import (
	"errors"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/sys"
)

const (
	// A new block gets its first pages at once, until the PE holds so many slabs on a guess.
	eagerSlabs = 64 << 20 / slabSize
	// A larger block than this gets none, as it may well be sparse, and would gain little.
	largestEager = 4 * eagerSlabs * slabSize
	// A host holds at most this share of its memory on a guess.
	guessedShare = 16
	// Each call interrupts the CPUs that have touched pages lately, so it makes several huge pages.
	slabsPerCall = 8
	// Guesses are checked against the slabs' contents no more often than this.
	reviewRest = time.Millisecond
	// After the kernel has refused a huge page, it is not asked again for this long.
	refusalRest = time.Second
)

// aheadPages gives large blocks huge pages ahead of their use. That is ten times as quick as faulting small ones in, and
// spares each peer its own faults. But few kernels make them on a fault in shared memory, so the heap must guess
// what will be used: the start of a new block of moderate size, and then what the watcher finds the program near.
type aheadPages struct {
	heap *Heap

	mu       sync.Mutex
	arenas   []*slabs
	guessed  int  // how many slabs are
	wary     bool // the last guess was wrong, so new blocks get nothing
	headroom func() int64
	reviewed time.Time
	refused  time.Time
	watcher
}

func (p *aheadPages) addArena(a *Arena) {
	h := p.heap
	s := &slabs{arena: a, start: h.rank * a.Stride}
	// Under ulimit -v or -f, a part may start within a huge page of the file.
	if h.backing.hugePage() == slabSize && (a.start|a.Stride)%slabSize == 0 && !h.home.Interleaves() && sys.CanCollapse() {
		s.count = a.Stride / slabSize
		for _, set := range []*bitset{&s.owned, &s.first, &s.settled, &s.guessed} {
			*set = newBitset(s.count)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.index == len(p.arenas) {
		p.arenas = append(p.arenas, nil)
	}
	p.arenas[a.index] = s
}

// with calls f under the lock, if there are slabs among the bytes from lo to hi.
func (p *aheadPages) with(a *Arena, lo, hi int, f func(s *slabs, first, end int)) {
	if first, end := slabsOf(lo, hi); first < end {
		p.mu.Lock()
		defer p.mu.Unlock()
		if s := p.arenas[a.index]; s.count > 0 {
			f(s, first, end)
		}
	}
}

// own is for a block that is new, or has grown. Its slabs stay owned while they are warm, as C may give them to the next block unseen.
func (p *aheadPages) own(a *Arena, offset, size int) {
	if size < slabSize {
		return
	}
	p.with(a, offset, offset+size, func(s *slabs, lo, hi int) {
		if p.headroom == nil {
			p.headroom = sys.HeadroomGauge()
		}
		s.owned.add(lo, hi)
		s.first.remove(lo, hi)
		s.first.add(lo, lo+1)
		if s.settled.count(lo, hi) < hi-lo {
			p.alert()
		}
	})
}

// Prepare commits the start of a block that has just been taken, unless that is small, or too large to guess at.
func (h *Heap) Prepare(e *Extent) {
	if e.Bytes >= slabSize {
		h.ahead.prepare(e.Arena, e.Offset, e.Bytes)
	}
}

func (p *aheadPages) prepare(a *Arena, offset, size int) {
	if size < slabSize || size > largestEager {
		return
	}
	p.with(a, offset, offset+size, func(s *slabs, lo, hi int) {
		if s.settled.count(lo, hi) == hi-lo || p.wary || !p.heap.home.IgnoresToucher() || p.hasWastedGuess() {
			return
		}
		for s.settled.has(lo) {
			lo++
		}
		p.makeHuge(s, lo, lo+p.allowance(hi-lo, eagerSlabs))
	})
}

// hasWastedGuess reports whether some huge page was freed unused, and no block has taken it since.
// Blocks then come and go untouched, and each that reached new memory would pay for more.
func (p *aheadPages) hasWastedGuess() bool {
	for _, s := range p.arenas {
		for i := s.guessed.next(0); i >= 0; i = s.guessed.next(i + 1) {
			if !s.isFreed(i) {
				continue
			}
			if !s.looksUsed(i) {
				return true
			}
			p.unguess(s, i, i+1)
		}
	}
	return false
}

// allowance returns how many of so many slabs may be made huge, so that at most limit are guessed.
func (p *aheadPages) allowance(wanted, limit int) int {
	if time.Since(p.refused) < refusalRest {
		return 0
	}
	perSlab := int64(p.heap.ranks * slabSize) // as the neighbours may do the same
	limit = min(limit, int(sys.Limit()/guessedShare/perSlab))
	if p.guessed+wanted > limit && time.Since(p.reviewed) >= reviewRest {
		for _, s := range p.arenas {
			p.review(s, 0, s.count)
		}
		p.reviewed = time.Now()
	}
	return max(min(wanted, limit-p.guessed), 0)
}

// review takes the slabs from lo to hi that have been used off the guesses.
func (p *aheadPages) review(s *slabs, lo, hi int) {
	for i := s.guessed.next(lo); i >= 0 && i < hi; i = s.guessed.next(i + 1) {
		if s.looksUsed(i) {
			p.unguess(s, i, i+1)
		}
	}
}

func (p *aheadPages) unguess(s *slabs, lo, hi int) {
	p.guessed -= s.guessed.count(lo, hi)
	s.guessed.remove(lo, hi)
}

// makeHuge is for the slabs from lo to hi that are worth it. It lets go of the lock on the way.
func (p *aheadPages) makeHuge(s *slabs, lo, hi int) {
	for lo < hi {
		end := lo
		for end < min(lo+slabsPerCall, hi) && p.isWorthMaking(s, end) {
			end++
		}
		if end == lo {
			lo++
			continue
		}
		if !p.collapse(s, lo, end) {
			return
		}
		lo = end
		p.letOthersIn()
	}
}

// isWorthMaking also settles a slab that turns out not to be.
func (p *aheadPages) isWorthMaking(s *slabs, i int) bool {
	if !s.isOpen(i) {
		return false
	}
	if d, _ := s.density(i); d == filled || s.overlay.splits(i) {
		s.settled.add(i, i+1)
		return false
	}
	return true
}

// letOthersIn keeps an allocation from waiting for all of the watcher's work.
func (p *aheadPages) letOthersIn() {
	p.mu.Unlock()
	p.mu.Lock() // whoever has waited long gets it first
}

// collapse makes open slabs huge, and reports whether to go on with others.
func (p *aheadPages) collapse(s *slabs, lo, hi int) bool {
	err := errShort
	if int64((hi-lo)*slabSize*p.heap.ranks) <= p.headroom()/idleShare {
		err = sys.Collapse(s.bytes(lo, hi))
	}
	switch {
	case err == nil:
		p.noteMade(s, lo, hi)
	case hi-lo > 1:
		for i := lo; i < hi; i++ {
			if d, _ := s.density(i); d == filled { // it was made, or the program has overtaken the call
				p.noteMade(s, i, i+1)
			} else if !p.collapse(s, i, i+1) {
				return false
			}
		}
	case !errors.Is(err, sys.ErrInUse):
		p.refused = time.Now()
		return false
	}
	return true
}

var errShort = errors.New("memory is short")

func (p *aheadPages) noteMade(s *slabs, lo, hi int) {
	s.settled.add(lo, hi)
	s.guessed.add(lo, hi)
	p.guessed += hi - lo
	s.overlay.mapIn(lo, hi)
}

// giveUpGuess is for bytes that must be cleared. It reports whether their huge pages were mostly never used.
// Those are better discarded, or each block that inherits them would have to clear them again.
func (p *aheadPages) giveUpGuess(a *Arena, lo, hi int) (isWrong bool) {
	p.with(a, lo, hi, func(s *slabs, lo, hi int) {
		if s.guessed.count(lo, hi) > 0 {
			p.review(s, lo, hi)
			isWrong = 2*s.guessed.count(lo, hi) > s.settled.count(lo, hi)
			p.wary = isWrong
		}
	})
	return isWrong
}

// hasDoubts reports whether some of an extent's pages may be committed only on a guess.
func (p *aheadPages) hasDoubts(e *Extent) (doubts bool) {
	p.with(e.Arena, e.Offset, e.Offset+e.Bytes, func(s *slabs, lo, hi int) {
		p.review(s, lo, hi)
		doubts = s.guessed.count(lo, hi) > 0
	})
	return doubts
}

// disown is for bytes that have become idle.
func (p *aheadPages) disown(a *Arena, lo, hi int) {
	p.with(a, lo, hi, func(s *slabs, lo, hi int) { s.owned.remove(lo, hi) })
}

// forget is for bytes whose pages go back to the system.
func (p *aheadPages) forget(a *Arena, lo, hi int) {
	p.with(a, lo, hi, func(s *slabs, lo, hi int) {
		s.owned.remove(lo, hi)
		s.settled.remove(lo, hi)
		p.unguess(s, lo, hi)
	})
}
