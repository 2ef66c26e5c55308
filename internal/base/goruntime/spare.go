package goruntime

import (
	"runtime"
	"runtime/metrics"
	"time"
)

// A SpareP keeps a P free for a goroutine that must run as soon as it wakes, and would otherwise wait out a time slice of 10 ms.
// To raise GOMAXPROCS beforehand is not enough, as programs start that many workers.
type SpareP struct {
	nextLook time.Time
	crowded  int // looks in a row that found no P free
	added    int
}

// mostAdded bounds the threads beyond the program's share of the cores.
const mostAdded = 8

// Keep is called by that goroutine when it has woken. The program has so many goroutines.
func (s *SpareP) Keep(goroutines int) {
	if time.Now().Before(s.nextLook) {
		return
	}
	s.nextLook = time.Now().Add(5 * time.Millisecond)
	procs, waiting := runtime.GOMAXPROCS(0), 0
	if goroutines >= procs && s.added < mostAdded {
		sample := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
		metrics.Read(sample)
		waiting = int(sample[0].Value.Uint64())
	}
	s.crowded++
	if waiting == 0 || s.added+waiting > mostAdded {
		s.crowded = 0
	} else if s.crowded > 1 {
		runtime.GOMAXPROCS(procs + waiting)
		s.crowded, s.added = 0, s.added+waiting
	}
}
