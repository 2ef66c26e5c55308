package sys

import "sync/atomic"

// A doorbell is a word on which waiters sleep. It is odd while one may be asleep,
// and ringing makes it even. It only grows, so a ring cannot go unnoticed.

// Arm announces a sleep. The caller looks once more at what it waits for, and then sleeps on the value returned.
func Arm(doorbell *atomic.Uint32) uint32 {
	if seen := doorbell.Load(); seen&1 != 0 { // only the first sleeper takes the cache line from the others
		return seen
	}
	return doorbell.Or(1) | 1
}

// Ring wakes a doorbell's sleepers, and reports whether it had any. A full fence must come between
// the update that they wait for and this call.
func Ring(doorbell *atomic.Uint32) bool {
	armed := doorbell.Load()
	if armed&1 == 0 || !doorbell.CompareAndSwap(armed, armed+1) {
		return false
	}
	Wake(doorbell)
	return true
}
