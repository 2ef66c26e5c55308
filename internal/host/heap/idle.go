package heap

import (
	"math/bits"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/sys"
)

const (
	// An idle page goes back to the system after one to two of these.
	idleGeneration = 2 * time.Second
	// idleTick is how often idle pages are weighed against the memory that is left.
	idleTick = 100 * time.Millisecond
	// Fewer idle bytes than this are not worth a timer.
	leastIdle = 1 << 20
	// From so many idle bytes, a Free does not wait for the timer to ask whether memory is short.
	muchIdle = 32 << 20
	// To ask takes as long as a hundred frees, so an answer serves for this long.
	headroomAge = 2 * time.Millisecond
	// Memory is short if the idle pages of the host's PEs are more than this share of what is left.
	idleShare = 4
	// A block may never touch the idle pages that it inherits, so a host's live blocks get at most this share of its memory that way.
	inheritedShare = 16
)

// idlePages keeps the pages of freed memory for the next block, as faulting one
// in costs a hundred times as much as filling it. Those that stay unused go back to the system.
type idlePages struct {
	backing     Backing
	rank, ranks int
	headroom    func() int64
	ahead       *aheadPages

	mu           sync.Mutex
	arenas       []idleUnits
	units        int // how many bits are set
	lastHeadroom int64
	gauged       time.Time
	timer        *time.Timer
	oldSince     time.Time // when the young units last became old
}

// idleUnits has a bit for each arenaUnit that is wholly free and may hold pages.
type idleUnits struct {
	arena      *Arena
	young, old []uint64
	// full has a bit for each unit, idle or not, whose pages are all known to be committed.
	full []uint64
}

func (p *idlePages) addArena(a *Arena) {
	p.mu.Lock()
	defer p.mu.Unlock()
	words := (a.Stride/arenaUnit + 63) / 64
	if a.index == len(p.arenas) {
		p.arenas = append(p.arenas, idleUnits{})
	}
	p.arenas[a.index] = idleUnits{a, make([]uint64, words), make([]uint64, words), make([]uint64, words)}
}

// add notes that the bytes from lo to hi have become part of a gap.
func (p *idlePages) add(gap *Extent, lo, hi int) {
	first, end := firstUnit(gap, lo), endUnit(gap, hi)
	if lo >= hi || first >= end {
		return
	}
	p.ahead.disown(gap.Arena, first*arenaUnit, end*arenaUnit)
	p.mu.Lock()
	defer p.mu.Unlock()
	u := p.arenas[gap.Arena.index]
	eachWord(first, end, func(word int, mask uint64) {
		mask &^= u.young[word] | u.old[word]
		u.young[word] |= mask
		p.units += bits.OnesCount64(mask)
	})
	if p.timer == nil && p.units*arenaUnit >= leastIdle {
		p.headroom = sys.HeadroomGauge()
		p.timer, p.oldSince = time.AfterFunc(idleTick, p.tick), time.Now()
	}
	if (end-first)*arenaUnit >= muchIdle && p.memoryIsShort() {
		p.discardAll()
	}
}

// claim keeps the bytes from lo to hi from being discarded. It must come before any PE
// can write to them. It returns how many idle bytes that takes.
func (p *idlePages) claim(a *Arena, lo, hi int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	u, before := p.arenas[a.index], p.units
	eachWord(lo/arenaUnit, roundUp(hi, arenaUnit)/arenaUnit, func(word int, mask uint64) {
		p.units -= bits.OnesCount64((u.young[word] | u.old[word]) & mask)
		u.young[word] &^= mask
		u.old[word] &^= mask
	})
	return (before - p.units) * arenaUnit
}

// isFull reports whether all whole units from lo to hi are committed. To ask the kernel would take half as long as to clear them.
func (p *idlePages) isFull(a *Arena, lo, hi int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	var missing uint64
	eachWord(roundUp(lo, arenaUnit)/arenaUnit, hi/arenaUnit, func(word int, mask uint64) { missing |= mask &^ p.arenas[a.index].full[word] })
	return missing == 0
}

// noteFull is for bytes that have been claimed.
func (p *idlePages) noteFull(a *Arena, lo, hi int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	eachWord(roundUp(lo, arenaUnit)/arenaUnit, hi/arenaUnit, func(word int, mask uint64) { p.arenas[a.index].full[word] |= mask })
}

// discard gives back the pages of bytes that have been claimed.
func (p *idlePages) discard(a *Arena, lo, hi int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	eachWord(lo/arenaUnit, roundUp(hi, arenaUnit)/arenaUnit, func(word int, mask uint64) { p.arenas[a.index].full[word] &^= mask })
	p.giveBack(a, lo, hi)
}

func (p *idlePages) giveBack(a *Arena, lo, hi int) {
	p.ahead.forget(a, lo, hi)
	p.backing.discard(a, p.rank*a.Stride+lo, hi-lo)
}

func (p *idlePages) memoryIsShort() bool {
	if time.Since(p.gauged) > headroomAge {
		p.lastHeadroom, p.gauged = p.headroom(), time.Now()
	}
	return int64(p.units*arenaUnit*p.ranks) > p.lastHeadroom/idleShare
}

func (p *idlePages) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.units == 0:
	case p.memoryIsShort():
		p.discardAll()
	case time.Since(p.oldSince) >= idleGeneration:
		p.age()
	}
	if p.units > 0 {
		p.timer.Reset(idleTick)
	} else {
		p.timer = nil
	}
}

// age discards the old units, and makes the young ones old.
func (p *idlePages) age() {
	for i := range p.arenas {
		u := &p.arenas[i]
		for word, set := range u.old {
			for u.full[word] &^= set; set != 0; {
				first := bits.TrailingZeros64(set)
				n := bits.TrailingZeros64(^(set >> first))
				p.giveBack(u.arena, (word*64+first)*arenaUnit, (word*64+first+n)*arenaUnit)
				p.units -= n
				set &= ^uint64(0) << (first + n)
			}
		}
		clear(u.old)
		u.young, u.old = u.old, u.young
	}
	p.oldSince = time.Now()
}

func (p *idlePages) discardAll() {
	p.age()
	p.age()
}

// inherit claims the bytes from lo to hi for a block, and returns how many idle ones it may keep.
func (h *Heap) inherit(a *Arena, lo, hi int) int {
	switch n := h.idle.claim(a, lo, hi); {
	case n < sparseFrom:
		return 0
	case h.inherited+n > h.mostInherited:
		h.idle.discard(a, lo, hi)
		return 0
	default:
		return n
	}
}

// Trim gives all freed pages back to the system now, and ends the heap's work in the background.
func (h *Heap) Trim() {
	h.huge.stop()
	h.ahead.stop()
	h.coolNow()
	h.idle.mu.Lock()
	defer h.idle.mu.Unlock()
	h.idle.discardAll()
}
