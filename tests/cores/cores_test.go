// Package cores counts the cache lines that operations move on a large host. With -v it prints the table of docs/performance.md.
package cores

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/tests/cores/coherence"
)

var sizes = []int{16, 64, 256}

// A bound holds at every size.
type bound struct {
	operation string
	coherence.Counts
	// In a lock, every PE takes a ticket, and the moves and the chain are those of one handover.
	isLock bool
}

// No PE's costs may come near the number of PEs, unless the data's lines do. Moves are for each PE.
var bounds = []bound{
	{operation: "barrier", Counts: coherence.Counts{Moves: 17, Busiest: 26, Chain: 64, Looks: 28, Writers: 8, Watchers: 15}},
	{operation: "barrier in C", Counts: coherence.Counts{Moves: 17, Busiest: 26, Chain: 64, Looks: 28, Writers: 8, Watchers: 15}},
	{operation: "barrier, asleep", Counts: coherence.Counts{Moves: 19, Busiest: 36, Chain: 58, Looks: 28, Writers: 9, Watchers: 15}},
	{operation: "sum of 8", Counts: coherence.Counts{Moves: 17, Busiest: 26, Chain: 64, Looks: 30, Writers: 8, Watchers: 15}},
	{operation: "sum of 4096", Counts: coherence.Counts{Moves: 210, Busiest: 250, Chain: 500, Looks: 230, Writers: 18, Watchers: 70}},
	{operation: "sum of 16384", Counts: coherence.Counts{Moves: 800, Busiest: 820, Chain: 1200, Looks: 820, Writers: 18, Watchers: 255}},
	{operation: "scan of 8", Counts: coherence.Counts{Moves: 17, Busiest: 26, Chain: 260, Looks: 30, Writers: 8, Watchers: 200}},
	{operation: "lock", isLock: true, Counts: coherence.Counts{Moves: 7, Busiest: 8, Chain: 2, Looks: 6, Watchers: 2}},
	{operation: "lock in C", isLock: true, Counts: coherence.Counts{Moves: 7, Busiest: 8, Chain: 2, Looks: 6, Watchers: 4}},
	{operation: "lock, asleep", isLock: true, Counts: coherence.Counts{Moves: 8, Busiest: 10, Chain: 7, Looks: 6, Watchers: 2}},
	{operation: "Wait", Counts: coherence.Counts{Moves: 17, Busiest: 26, Chain: 64, Looks: 32, Writers: 8, Watchers: 15}},
	{operation: "Wait, asleep", Counts: coherence.Counts{Moves: 23, Busiest: 66, Chain: 95, Looks: 40, Writers: 12, Watchers: 15}},
	{operation: "Wait, with a message", Counts: coherence.Counts{Moves: 54, Busiest: 56, Chain: 170, Looks: 56, Writers: 18, Watchers: 15}},
}

func TestCostsGrowWithTheLogarithmOfTheJob(t *testing.T) {
	testjob.Need(t, "cc", testjob.Cgo)
	program, library, counts := build(t), buildLibrary(t), make([]map[string]coherence.Counts, len(sizes))
	for i, size := range sizes {
		if err := json.Unmarshal([]byte(testjob.Do(t, program, strconv.Itoa(size), library)), &counts[i]); err != nil {
			t.Fatal(err)
		}
	}
	table := "| Operation | Moves in all | Most for one PE | Longest chain |\n"
	for _, b := range bounds {
		var moves, busiest, chain []string
		for i, size := range sizes {
			c := b.check(t, size, counts[i][b.operation])
			moves, busiest, chain = append(moves, strconv.Itoa(c.Moves)), append(busiest, strconv.Itoa(c.Busiest)), append(chain, strconv.Itoa(c.Chain))
		}
		table += fmt.Sprintf("| %s | %s | %s | %s |\n", b.operation, strings.Join(moves, "; "), strings.Join(busiest, "; "), strings.Join(chain, "; "))
	}
	t.Logf("At %v PEs:\n%s", sizes, table)
}

// check returns the counts as the table shows them.
func (b bound) check(t *testing.T, size int, c coherence.Counts) coherence.Counts {
	perPE := func(n int) int { return (n + size - 1) / size }
	// Each PE must tell some other of its arrival. Fewer moves mean that the model misses accesses.
	if c.Moves < size {
		t.Errorf("%s on %d PEs: only %d moves", b.operation, size, c.Moves)
	}
	moves := perPE(c.Moves)
	if b.isLock {
		c.Moves, c.Chain, c.Writers = moves, perPE(c.Chain), 0
	}
	if moves > b.Moves || c.Busiest > b.Busiest || c.Chain > b.Chain || c.Looks > b.Looks || c.Writers > b.Writers || c.Watchers > b.Watchers {
		t.Errorf("%s on %d PEs: got %+v, with %d moves for each PE; the bounds are %+v", b.operation, size, c, moves, b.Counts)
	}
	return c
}
