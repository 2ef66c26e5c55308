// Package bench times the basic operations of package shmem. bench/c/rows.c
// does the same work in C, for any OpenSHMEM library.
package bench

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/farside/farside/shmem"
)

const (
	rounds    = 7
	mibWords  = 1 << 20 / 8
	spreadLen = 1024 // single puts and gets cycle through this many elements
)

// Who calls a row's run.
const (
	firstPE = iota
	allPEs
)

// A row is one timed operation.
type row struct {
	name  string
	count int // operations in a round
	words int // in each operation, where that varies
	who   int
	// run does n operations.
	run func(s *state, n int)
	// check runs on every PE after a barrier, and is told the operations in a round.
	check func(s *state, n int) bool
}

// state is what the rows work on. Each row finds it as reset leaves it.
type state struct {
	pe               *shmem.PE
	first            bool // this is PE 0, which does the one-sided work
	peer, words      int
	data, sums, flag *shmem.Array[int64]
	lock             *shmem.Lock
	private          []int64
	tally            int64
}

// Names returns the names of the rows, in order.
func Names() []string {
	names := make([]string, len(rows))
	for i, r := range rows {
		names[i] = r.name
	}
	return names
}

// A Result is the best time that a row took for one operation.
type Result struct {
	Name        string
	Count       int
	Nanoseconds float64
}

// Run times the wanted rows on a job of at least two PEs, and reports each on
// PE 0. Divisor shortens the rounds. A wrong result is an error.
func Run(pe *shmem.PE, wanted func(name string) bool, divisor int, report func(Result)) error {
	s := &state{pe: pe, first: pe.Rank() == 0, peer: (pe.Rank() + 1) % pe.Size(), private: make([]int64, mibWords)}
	var errs [4]error
	s.data, errs[0] = shmem.Alloc[int64](pe, mibWords)
	s.sums, errs[1] = shmem.Alloc[int64](pe, mibWords)
	s.flag, errs[2] = shmem.Alloc[int64](pe, 1)
	s.lock, errs[3] = shmem.NewLock(pe)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	for _, r := range rows {
		if !wanted(r.name) {
			continue
		}
		n := max(r.count/divisor, 1)
		best := s.time(r, n)
		if !r.check(s, n) {
			return fmt.Errorf("the benchmark row %s gave a wrong result", r.name)
		}
		if s.first {
			report(Result{r.name, n, best})
		}
	}
	return nil
}

// original is what element i of a PE's data holds when a row starts.
func original(rank, i int) int64 { return int64(rank+1)<<32 + int64(i) }

func (s *state) reset() {
	s.pe.Barrier()
	for i := range s.private {
		s.private[i] = -int64(i) - 1
		s.data.Local()[i] = original(s.pe.Rank(), i)
	}
	s.flag.Local()[0], s.tally = 0, 0
}

func (s *state) time(r row, n int) (best float64) {
	s.reset()
	s.words = r.words
	best = math.Inf(1)
	for range rounds {
		s.pe.Barrier()
		start := time.Now()
		if s.first || r.who == allPEs {
			r.run(s, n)
		}
		s.pe.Quiet()
		best = min(best, float64(time.Since(start))/float64(n))
	}
	s.pe.Barrier()
	return best
}
