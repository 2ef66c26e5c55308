package install

import (
	"os/exec"
	"strconv"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestExamples(t *testing.T) {
	t.Parallel()
	const primes = "78498 primes below 1000000\n"
	for name, answers := range map[string]map[int]string{
		"ring":      {1: "the numbers of 1 PEs add up to 0\n", 5: "the numbers of 5 PEs add up to 10\n"},
		"primes":    {1: primes, 4: primes},
		"transpose": {1: "0\n", 3: "0 3 6\n1 4 7\n2 5 8\n"},
	} {
		t.Run(name, func(t *testing.T) {
			program := testjob.Compile(t, "oshcc", "-O2", "../../examples/c/"+name+".c")
			for pes, want := range answers {
				if got := output(t, exec.Command(testjob.Tool(t, "oshrun"), "-np", strconv.Itoa(pes), program)); got != want {
					t.Errorf("on %d PEs got %q, want %q", pes, got, want)
				}
			}
		})
	}
}
