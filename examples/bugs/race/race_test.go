// Package race has a test in which each PE reads what its neighbour puts. With
// -bug it leaves out the barrier between the two. Run it with -race.
package race

import (
	"flag"
	"testing"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

var bug = flag.Bool("bug", false, "leave out the barrier")

func TestExchange(t *testing.T) {
	shmemtest.Run(t, 2, func(pe *shmem.PE) {
		inbox, err := shmem.Alloc[int](pe, 1)
		if err != nil {
			t.Fatal(err)
		}
		inbox.On(1-pe.Rank()).Set(0, 7)
		if !*bug {
			pe.Barrier()
		}
		if got := inbox.Local()[0]; got != 7 {
			t.Errorf("PE %d got %d", pe.Rank(), got)
		}
	})
}
