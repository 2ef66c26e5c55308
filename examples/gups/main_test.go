package main

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// serialChecksum runs the benchmark as it is defined, with no jumps.
func serialChecksum(size int) (sum uint64) {
	table := make([]uint64, size)
	for i := range table {
		table[i] = uint64(i)
	}
	random := uint64(1)
	for range 4 * size {
		overflows := int64(random) < 0
		random *= 2
		if overflows {
			random ^= 7
		}
		table[random%uint64(size)] ^= random
	}
	for i, v := range table {
		sum += v * uint64(2*i+1)
	}
	return sum
}

func TestAgainstSerialRun(t *testing.T) {
	for _, logSize := range []int{0, 2, 17} {
		size := 1 << logSize
		want := regexp.MustCompile(fmt.Sprintf(`^[\d.]+ GUP/s: %d updates in [\d.]+ s\n%d entries, checksum %016x, 0 errors\n$`,
			4*size, size, serialChecksum(size)))
		for _, n := range []int{1, 2, 3, 7} {
			if got := testjob.Run(t, n, testjob.Build(t, "."), "-log-size", strconv.Itoa(logSize)).Output(t); !want.MatchString(got) {
				t.Errorf("%d PEs: got %q, want %v", n, got, want)
			}
		}
	}
}

func TestJumpOfOnePeriod(t *testing.T) {
	const period = 1317624576693539401
	if got := randomAt(period); got != 1 {
		t.Errorf("got %#x, want 1", got)
	}
}

func TestBadInput(t *testing.T) {
	program := testjob.Build(t, ".")
	for _, arg := range []string{"-log-size=-1", "-log-size=64", "-what", "20"} {
		testjob.Run(t, 3, program, arg).WantFailure(t, `shmem: PE \d: usage: gups .*`)
	}
	testjob.Run(t, 3, program, "-log-size=48").WantFailure(t, `shmem: PE \d: Alloc: not enough memory: .*`)
}
