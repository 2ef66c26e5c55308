package tests

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestNoLauncher(t *testing.T) {
	t.Parallel()
	wantOutput(t, testjob.Exec(t, exec.Command(program(t), "hello")), "ranks [0]\n")
}

func TestInitNestsAndRepeats(t *testing.T) {
	t.Parallel()
	for _, n := range []int{1, 2, 5} {
		wantOutput(t, testjob.Run(t, n, program(t), "nested-init"), fmt.Sprintf("%d true false\n%d true false\n%d true false\n", n, 2*n, 3*n))
	}
}

func TestChildIsNoPE(t *testing.T) {
	t.Parallel()
	wantOutput(t, testjob.Run(t, 3, program(t), "parent"), `child: "ranks [0]\n"`+"\nranks [0 1 2]\n")
}

func Test256PEs(t *testing.T) {
	wantOutput(t, testjob.Run(t, 256, program(t), "ring"), fmt.Sprintln(256*257/2))
}

func TestAtomicsAndLocksUnderContention(t *testing.T) {
	for n, turns := range map[int]int{2: 20000, 7: 2000} {
		if testjob.OverHosts() {
			turns /= 20 // each is several round trips
		}
		total := 2 * n * turns
		wantOutput(t, testjob.Run(t, n, program(t), "contend", fmt.Sprint(turns)), fmt.Sprintln([]int{total, total, total, total * (total - 1) / 2}))
	}
}
