package job

import "sync/atomic"

// A LockSeat is where a PE waits for its ticket of a lock. Waiters that happen to share one only wake each other for nothing.
type LockSeat struct {
	Calls    atomic.Uint32 // an unlock adds 1 when the ticket comes to be next
	Doorbell atomic.Uint32 // an unlock rings it when the ticket is served
	_        [56]byte
}

// LockSeats serve all the locks of a host.
type LockSeats [512]LockSeat

// LockSeats returns the host's.
func (j *Job) LockSeats() *LockSeats { return &j.header.lockSeats }

// Changes returns a number that grows whenever either word does.
func (s *LockSeat) Changes() uint32 { return s.Calls.Load() + s.Doorbell.Load() }
