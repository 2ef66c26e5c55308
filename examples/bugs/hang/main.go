// Hang has PE 0 wait for a report from each of the other PEs, and counts itself
// among them unless it is given -fix. Run it with --timeout.
package main

import (
	"flag"
	"fmt"

	"github.com/farside/farside/shmem"
)

var fix = flag.Bool("fix", false, "wait for the other PEs only")

func main() {
	flag.Parse()
	shmem.Main(run)
}

func run(pe *shmem.PE) error {
	reports, err := shmem.Alloc[int](pe, 1)
	if err != nil {
		return err
	}
	expected := pe.Size()
	if *fix {
		expected--
	}
	if pe.Rank() == 0 {
		shmem.WaitUntil(reports, 0, shmem.EQ, expected)
		fmt.Println("all PEs have reported")
	} else {
		shmem.Inc(reports.On(0), 0)
	}
	pe.Barrier()
	return nil
}
