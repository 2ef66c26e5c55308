package heap

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/base/sys"
)

const (
	// warmFor is the longest that a unit stays warm.
	warmFor = idleTick / 2
	// Beyond muchIdle, the warm units of a host's PEs may be this share of the memory that is left.
	warmShare = 4 * idleShare
)

// cooling passes warm units on to idlePages. See warm.go.
type cooling struct {
	sync.Mutex // held while a unit is neither warm nor idle
	timer      *time.Timer
	isDue      bool
	headroom   func() int64
}

// WatchWarmth follows whatever frees memory. It sees to it that the pages can go back to the system.
func (h *Heap) WatchWarmth() {
	if h.isTooWarm() {
		h.limitWarmth()
	}
}

func (h *Heap) limitWarmth() {
	c := &h.cooling
	c.Lock()
	defer c.Unlock()
	h.warm = h.countWarm()
	most := int64(muchIdle - 1)
	if h.warm >= muchIdle {
		if c.headroom == nil {
			c.headroom = sys.HeadroomGauge()
		}
		most = c.headroom() / warmShare / int64(h.ranks)
	}
	if int64(h.warm) > most {
		h.cool()
		h.warm, most = 0, muchIdle-1
	}
	atomic.StoreInt64(&h.mostWarm, most)
	if c.timer == nil {
		c.timer = time.AfterFunc(warmFor, h.coolNow)
	} else if !c.isDue {
		c.timer.Reset(warmFor)
	}
	c.isDue = true
}

func (h *Heap) countWarm() (bytes int) {
	for _, a := range *h.arenas.Load() {
		for word := range a.warm {
			bytes += bits.OnesCount64(loadBits(&a.warm[word])) * arenaUnit
		}
	}
	return bytes
}

// coolNow may be called at any time.
func (h *Heap) coolNow() {
	c := &h.cooling
	c.Lock()
	defer c.Unlock()
	if c.isDue {
		c.timer.Stop()
		c.isDue = false
	}
	h.cool()
}

func (h *Heap) cool() {
	atomic.StoreInt64(&h.mostWarm, 0) // so a unit that this pass misses starts the timer again
	for _, a := range *h.arenas.Load() {
		h.coolUnits(a, 0, a.Stride/arenaUnit)
	}
}

// coolSpot leaves all of a spot's units to idlePages, for a claim there.
func (h *Heap) coolSpot(s Spot) {
	h.cooling.Lock()
	defer h.cooling.Unlock()
	h.coolUnits(s.within.Arena, firstUnit(s.within, s.offset), endUnit(s.within, s.offset+s.size))
}

func (h *Heap) coolUnits(a *Arena, first, end int) {
	run := Extent{Arena: a}
	eachWord(first, end, func(word int, mask uint64) {
		if loadBits(&a.warm[word])&mask == 0 {
			return
		}
		for set := clearBits(&a.warm[word], mask) & mask; set != 0; {
			bit := lowestBit(set)
			n := lowestBit(^(set >> bit))
			if offset := (word*64 + bit) * arenaUnit; offset != run.Offset+run.Size {
				h.idle.add(&run, run.Offset, run.Offset+run.Size)
				run.Offset, run.Size = offset, 0
			}
			run.Size += n * arenaUnit
			set &= ^uint64(0) << (bit + n)
		}
	})
	h.idle.add(&run, run.Offset, run.Offset+run.Size)
}
