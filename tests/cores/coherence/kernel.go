package coherence

import "time"

// These stand in for the functions of package sys. Each reports false, with nothing done, outside an operation.

// Now is a core's own clock, which runs only on a sleepy machine.
func Now() (time.Duration, bool) {
	c := caller()
	if c == nil {
		return 0, false
	}
	if machine.Sleepy {
		c.clock += time.Microsecond
	}
	return c.clock, true
}

// Yield stops a spinning core until it could see something new.
func Yield() bool {
	c := caller()
	if c == nil {
		return false
	}
	if !machine.Sleepy && !c.hasLostLine {
		c.isSpinning = true
		machine.block()
	}
	c.hasLostLine = false
	return true
}

// Sleep has no timeout, so a wake-up that is lost ends the run.
func Sleep(futex uintptr, isUnchanged func() bool) bool {
	c := caller()
	if c != nil && isUnchanged() {
		machine.futexes[futex] = append(machine.futexes[futex], c)
		machine.block()
	}
	return c != nil
}

// Wake takes a step for each sleeper.
func Wake(futex uintptr) bool {
	c := caller()
	if c == nil {
		return false
	}
	sleepers := machine.futexes[futex]
	delete(machine.futexes, futex)
	for _, sleeper := range sleepers {
		machine.advance(c.step + 1)
		machine.resume(sleeper, c.step)
	}
	return true
}
