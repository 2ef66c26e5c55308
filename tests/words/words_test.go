// Package words_test checks that a put of 1, 2, 4 or 8 bytes is one store, and a get one load.
// A second store could raise a flag again that its waiter has just reset.
//
// The last PE of each program prints its process and the address of a word. For each
// line of input, PE 0 then completes one operation on that word, and prints its name.
package words_test

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestGo(t *testing.T) {
	t.Parallel()
	onEachPath(t, testjob.Build(t, "./program"))
}

func TestC(t *testing.T) {
	t.Parallel()
	onEachPath(t, testjob.Compile(t, "oshcc", "-O2", "testdata/program.c"))
}

func TestJava(t *testing.T) {
	t.Parallel()
	onEachPath(t, testjob.Java(t, "testdata/Program.java", "--add-opens=java.base/java.nio=ALL-UNNAMED")...)
}

func onEachPath(t *testing.T, program ...string) {
	for name, flags := range map[string][]string{
		"direct":  {"-n", "1"},
		"traced":  {"-n", "1", "--trace", filepath.Join(t.TempDir(), "trace.json")},
		"chaos":   {"-n", "1", "--chaos=1"},
		"network": {"-n", "2", "--virtual-hosts", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			countAccesses(t, exec.Command(testjob.Launcher(t), slices.Concat([]string{"run"}, flags, program)...))
		})
	}
}

func countAccesses(t *testing.T, cmd *exec.Cmd) {
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	job := testjob.Start(t, cmd)
	var pid int
	var address uint64
	if _, err := fmt.Sscan(job.ReadLine(), &pid, &address); err != nil {
		t.Fatal(err)
	}
	stores, accesses := watch(t, pid, address, onStore), watch(t, pid, address, onLoad|onStore)
	for {
		if _, err := io.WriteString(input, "\n"); err != nil {
			t.Fatal(err)
		}
		name := job.ReadLine()
		if name == "done" {
			break
		}
		gotStores, wantStores := stores.hits(t), 1
		if strings.HasPrefix(name, "get") {
			wantStores = 0
		}
		if gotLoads := accesses.hits(t) - gotStores; gotStores != wantStores || gotLoads != 1-wantStores {
			t.Errorf("%s: %d stores and %d loads", name, gotStores, gotLoads)
		}
	}
	if r := job.Wait(); r.Status != 0 {
		t.Error(r)
	}
}
