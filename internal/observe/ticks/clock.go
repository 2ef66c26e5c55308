// Package ticks reads the processor's counter, and turns its ticks into time.
package ticks

import (
	"math"
	"sort"
	"time"
)

// Now costs a third of what the system's clock does.
func Now() uint64

// A Clock turns ticks into nanoseconds since its start, along straight lines
// between readings of both. A tick therefore always gives the same time.
type Clock struct {
	start    time.Time
	readings []reading
	// The line that was used last.
	from  reading
	span  uint64
	slope float64
}

type reading struct {
	tick        uint64
	nanoseconds int64
}

// NewClock starts a clock.
func NewClock() *Clock {
	c := &Clock{start: time.Now()}
	c.read()
	return c
}

// take returns the quickest of a few tries, as any one may be interrupted.
func (c *Clock) take() (best reading) {
	least := uint64(math.MaxUint64)
	for range 4 {
		before, now := Now(), time.Since(c.start)
		if took := Now() - before; took < least {
			best, least = reading{before + took/2, int64(now)}, took
		}
	}
	return best
}

func (c *Clock) read() {
	best := c.take()
	if n := len(c.readings); n == 0 || best.tick > c.readings[n-1].tick {
		c.readings = append(c.readings, best)
	}
}

// At returns the time of a tick.
func (c *Clock) At(tick uint64) int64 {
	if tick-c.from.tick >= c.span {
		return c.find(tick)
	}
	return c.from.nanoseconds + int64(float64(int64(tick-c.from.tick))*c.slope)
}

func (c *Clock) find(tick uint64) int64 {
	if tick >= c.readings[len(c.readings)-1].tick {
		c.read()
	}
	i := sort.Search(len(c.readings), func(i int) bool { return c.readings[i].tick > tick })
	if i == 0 || i == len(c.readings) { // on a core whose counter is out of step
		return c.readings[max(i-1, 0)].nanoseconds
	}
	from, to := c.readings[i-1], c.readings[i]
	c.from, c.span = from, to.tick-from.tick
	c.slope = float64(to.nanoseconds-from.nanoseconds) / float64(c.span)
	return c.At(tick)
}

// Rate returns the nanoseconds that a tick has taken since the clock's start.
func (c *Clock) Rate() float64 {
	first, last := c.readings[0], c.take()
	return float64(last.nanoseconds-first.nanoseconds) / float64(max(last.tick-first.tick, 1))
}

// In returns about how many ticks a short time has, and takes a few times as long to find out.
func In(d time.Duration) uint64 {
	c := NewClock()
	for time.Since(c.start) < 4*d {
	}
	return uint64(float64(d) / c.Rate())
}

// Overhead returns how many ticks pass between two readings with nothing between them.
func Overhead() uint64 {
	const readings = 64
	least := uint64(math.MaxUint64)
	for range 4 {
		first := Now()
		for range readings - 1 {
			Now()
		}
		least = min(least, (Now()-first)/readings)
	}
	return least
}
