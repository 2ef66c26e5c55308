package heap

// The C library runs this file too: see translated.go.
//
// An arenaUnit is warm from when it becomes wholly free until a timer passes it on to idlePages (cooling.go).
// Nothing discards its pages meanwhile, so a block can take it back with no lock and no system call.
// Only the thread that allocates sets a unit's bit. Whoever clears the bit has the unit.

// firstUnit and endUnit bound the units that lie wholly in a gap, and have any of the bytes from lo to hi.
func firstUnit(gap *Extent, lo int) int { return max(lo, roundUp(gap.Offset, arenaUnit)) / arenaUnit }

func endUnit(gap *Extent, hi int) int {
	return min(roundUp(hi, arenaUnit), gap.Offset+gap.Size) / arenaUnit
}

// maskFrom returns the bits from lo up to hi that are in the same word as lo.
func maskFrom(lo, hi int) uint64 { return ^uint64(0) >> (64 - min(hi-lo, 64)) << (lo % 64) }

// markWarm notes that the bytes from lo to hi have become part of a gap.
func (a *allocator) markWarm(gap *Extent, lo, hi int) {
	first, end := firstUnit(gap, lo), endUnit(gap, hi)
	if lo >= hi || first >= end {
		return
	}
	for unit := first; unit < end; unit = unit&^63 + 64 {
		setBits(&gap.Arena.warm[unit/64], maskFrom(unit, end)) // pairs with the load of mostWarm, against Heap.cool
	}
	a.warm += (end - first) * arenaUnit
}

// isTooWarm reports whether Heap.WatchWarmth has something to do.
func (a *allocator) isTooWarm() bool { return int64(a.warm) > load(&a.mostWarm) }

// claimWarm makes a spot ready to be taken, or reports false if that needs Heap.claim.
func (a *allocator) claimWarm(s Spot) bool {
	a.claimed = 0
	if !a.hasRecords() {
		return false
	}
	first, end := firstUnit(s.within, s.offset), endUnit(s.within, s.offset+s.size)
	arena := s.within.Arena
	// Units that no block has reached are not idle. But the Heap must see the used part grow by each slab.
	if s.size < slabSize && s.offset+s.size <= roundUp(arena.used, slabSize) {
		end = min(end, roundUp(arena.used, arenaUnit)/arenaUnit)
	}
	if s.size == 0 || first >= end {
		return true
	}
	bytes := (end - first) * arenaUnit
	if bytes >= sparseFrom {
		if a.inherited+bytes > a.mostInherited {
			return false
		}
		a.claimed = bytes
	}
	for unit := first; unit < end; unit = unit&^63 + 64 {
		if maskFrom(unit, end)&^loadBits(&arena.warm[unit/64]) != 0 {
			return false
		}
	}
	for unit := first; unit < end; unit = unit&^63 + 64 {
		if mask := maskFrom(unit, end); mask&^clearBits(&arena.warm[unit/64], mask) != 0 {
			return false // the timer has just been here
		}
	}
	a.warm -= bytes
	return true
}
