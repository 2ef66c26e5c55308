// Package floats_test gives the reductions of Go, C and Java the same signed zeros, infinities and NaNs.
//
// Each program reads a file of float64 values, with a row for each PE. For each type, operation and
// length in bytes, it reduces the rows in pieces of that length, and its last PE prints one line:
// those three, and the bits of each result as a float64. A complex number takes two values.
package floats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// rowLength is enough for a reduction in shares.
const rowLength = 1200

var (
	minusZero = math.Copysign(0, -1)
	nan       = math.Float64frombits(0x7ff8_0000_0000_0000)
	minusNaN  = math.Float64frombits(0xfff8_0000_0000_0000)
	markedNaN = math.Float64frombits(0x7ffa_0000_0000_0000)
)

// rowsFor returns values whose results do not depend on how the operands are grouped. For two PEs that is any.
func rowsFor(pes int) [][]float64 {
	mixes := [][]float64{{0, minusZero}, {minusZero}, {0, minusZero, 1, -1}, {0, minusZero, 1, -1, nan, minusNaN, markedNaN}}
	if pes <= 2 {
		mixes = append(mixes, []float64{0, minusZero, -1, math.Inf(1), math.Inf(-1), nan, minusNaN})
	}
	random, rows := rand.New(rand.NewPCG(1, 2)), make([][]float64, pes)
	for i := range rowLength {
		for pe := range rows {
			mix := mixes[i/2%len(mixes)]
			rows[pe] = append(rows[pe], mix[random.IntN(len(mix))])
		}
	}
	return rows
}

// apply is the rule: the first NaN wins, and otherwise Go's own operation holds.
func apply(op string, a, b float64) float64 {
	switch {
	case math.IsNaN(a):
		return a
	case math.IsNaN(b):
		return b
	}
	return map[string]float64{"max": max(a, b), "min": min(a, b), "sum": a + b, "prod": a * b, "sub": a - b}[op]
}

func model(rows [][]float64, op string, isComplex bool) []float64 {
	want := slices.Clone(rows[0])
	for _, row := range rows[1:] {
		for i := 0; i < rowLength; i += 2 {
			a, b, c, d := want[i], want[i+1], row[i], row[i+1]
			want[i], want[i+1] = apply(op, a, c), apply(op, b, d)
			if isComplex && op == "prod" {
				want[i], want[i+1] = apply("sub", apply(op, a, c), apply(op, b, d)), apply("sum", apply(op, b, c), apply(op, a, d))
			}
		}
	}
	return want
}

func TestGo(t *testing.T) {
	t.Parallel()
	atEachPlacement(t, 4+4+2+2, testjob.Build(t, "./program"))
}

func TestC(t *testing.T) {
	t.Parallel()
	atEachPlacement(t, 4+4+4+2+2, testjob.Compile(t, "oshcc", "-O2", "testdata/program.c"))
}

func TestJava(t *testing.T) {
	t.Parallel()
	check(t, 2, 1, 4+4, testjob.Java(t, "testdata/Program.java")...)
}

func atEachPlacement(t *testing.T, reductions int, program string) {
	// More than 16 PEs meet in a tree.
	for _, c := range []struct{ pes, hosts int }{{1, 1}, {2, 1}, {2, 2}, {3, 1}, {7, 3}, {17, 1}} {
		t.Run(fmt.Sprintf("%d PEs on %d hosts", c.pes, c.hosts), func(t *testing.T) { check(t, c.pes, c.hosts, reductions, program) })
	}
}

func check(t *testing.T, pes, hosts, reductions int, program ...string) {
	rows, input := rowsFor(pes), filepath.Join(t.TempDir(), "rows")
	if err := os.WriteFile(input, mem.Bytes(slices.Concat(rows...)), 0o600); err != nil {
		t.Fatal(err)
	}
	// In one round, with and without vectors; in shares.
	lengths := []string{"16", "48", "112", "1008", "2112", "19200"}
	if pes > 3 {
		lengths = lengths[1:] // most of the rounds, and 48 bytes also end without a vector
	}
	args := slices.Concat([]string{"run", "-n", strconv.Itoa(pes), "--virtual-hosts", strconv.Itoa(hosts)}, program, []string{input}, lengths)
	output := testjob.Exec(t, exec.Command(testjob.Launcher(t), args...)).Output(t)
	if got := strings.Count(output, "\n"); got != reductions*len(lengths) {
		t.Fatalf("got %d lines, want %d", got, reductions*len(lengths))
	}
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		op, isComplex := fields[1], strings.Contains(fields[0], "complex")
		if isComplex && op == "prod" && pes > 2 {
			continue // even the signs of its zeros depend on the grouping
		}
		for i, v := range model(rows, op, isComplex) {
			if got, want := fields[3+i], strconv.FormatUint(math.Float64bits(v), 16); got != want {
				t.Errorf("%s %s in pieces of %s bytes: value %d is %s, want %s", fields[0], op, fields[2], i, got, want)
				break
			}
		}
	}
}
