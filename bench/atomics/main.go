// Atomics times packages access and upc beside sync/atomic, package shmem and
// C11's stdatomic.h. Run it with make bench-atomics.
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

var (
	cProgram = flag.String("c", "", "the program built from c/atomics.c; without it, its column is empty")
	count    = flag.Int64("count", 200_000, "operations in a round")
	rounds   = flag.Int("rounds", 60, "rounds, of which the best counts")
)

func main() {
	flag.Parse()
	shmem.Main(func(pe *shmem.PE) error {
		a, err := shmem.Alloc[int64](pe, 1)
		if err != nil {
			return err
		}
		d, err := upc.NewDomain[int64](pe, upc.Add|upc.Max)
		if err != nil || pe.Rank() != 0 {
			return err
		}
		r := a.On(pe.Size() - 1)
		reset := func() { word = 0; r.Set(0, 0) }
		if err := report("sync/atomic", localRows, *cProgram, reset); err != nil {
			return err
		}
		fmt.Println()
		return report("OpenSHMEM", remoteRows(d, r), "", reset)
	})
}

func report(peerName string, rows []row, cProgram string, reset func()) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "ns\tFarside\t%s\tC11\tallocations\tratio\ttarget\t\n", peerName)
	for _, r := range rows {
		ours, peer, c := math.Inf(1), math.Inf(1), math.Inf(1)
		for range *rounds { // taking turns, so that all meet the same noise
			ours, peer = min(ours, timeOf(r.ours, reset)), min(peer, timeOf(r.peer, reset))
			if cProgram != "" {
				ns, err := timeInC(cProgram, r.name)
				if err != nil {
					return err
				}
				c = min(c, ns)
			}
		}
		target := ""
		if r.limit > 0 {
			target = fmt.Sprintf("%.1f %s", r.limit, map[bool]string{true: "met", false: "MISSED"}[ours/peer <= r.limit])
		}
		allocations := testing.AllocsPerRun(100, func() { r.ours(1) })
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%v\t%s\t%s\t\n", r.name, figure(ours), figure(peer), figure(c), allocations, figure(ours/peer), target)
	}
	return table.Flush()
}

func timeOf(l loop, reset func()) float64 {
	if l == nil {
		return math.Inf(1)
	}
	reset()
	start := time.Now()
	l(*count)
	return float64(time.Since(start)) / float64(*count)
}

func timeInC(program, name string) (float64, error) {
	cmd := exec.Command(program, name, strconv.FormatInt(*count, 10))
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%v: %w", cmd, err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}

// figure leaves out what was not measured.
func figure(v float64) string {
	if v == 0 || math.IsInf(v, 0) {
		return "-"
	}
	return fmt.Sprintf("%.2f", v)
}
