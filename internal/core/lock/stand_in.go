package lock

import (
	"maps"
	"sync"
	"time"
)

// A stand-in looks at its lock after pauses that double between these.
const shortestStandInPause, longestStandInPause = 20 * time.Microsecond, time.Millisecond

// A standIn keeps the position of a waiter that was cancelled, as no PE can leave the middle of a lock's queue.
// When its turn comes it passes the lock on, unless the PE's next waiter has taken the position over by then.
type standIn struct {
	position
	lock   *Handle
	stop   func()
	done   chan struct{}
	passed bool // written before done is closed
}

func (l *Handle) startStandIn(call string, p position) *standIn {
	pe, stopped := l.block.PE, make(chan struct{})
	s := &standIn{position: p, lock: l, stop: sync.OnceFunc(func() { close(stopped) }), done: make(chan struct{})}
	l.register.Lock()
	defer l.register.Unlock()
	l.register.standIns[s] = struct{}{}
	pe.Go(func() {
		defer s.retire()
		for pause := shortestStandInPause; !l.shared.passOn(call, p); pause = min(2*pause, longestStandInPause) {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
				pe.Waiter().LeaveIfEnded()
			}
		}
		s.passed = true
	})
	return s
}

func (s *standIn) retire() {
	r := s.lock.register
	r.Lock()
	defer r.Unlock()
	delete(r.standIns, s)
	close(s.done)
}

// dismiss stops the stand-in, and reports whether the PE still has the position.
func (s *standIn) dismiss() bool {
	s.stop()
	<-s.done
	return !s.passed
}

// dismissStandIns stops those of a lock, or of all if that is nil.
func (r *register) dismissStandIns(l *Handle) {
	r.Lock()
	atWork := maps.Clone(r.standIns)
	r.Unlock()
	for s := range atWork {
		if l == nil || s.lock == l {
			s.dismiss()
		}
	}
}
