//go:build guest

package guest

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testguest"
	"github.com/farside/farside/internal/tools/testjob"
)

// Socket and node 0 have CPUs 0 and 1. Socket and node 1 have CPUs 2 and 3, and little memory, so that it is soon full.
var twoNodes = []string{
	"-smp", "4,sockets=2,cores=2,threads=1",
	"-object", "memory-backend-ram,id=large,size=1792M", "-numa", "node,nodeid=0,cpus=0-1,memdev=large",
	"-object", "memory-backend-ram,id=small,size=256M", "-numa", "node,nodeid=1,cpus=2-3,memdev=small",
}

func TestMemoryNodes(t *testing.T) {
	if !testguest.Inside() {
		testjob.Need(t, testjob.Cgo, "mpiexec.hydra")
		testguest.Guest{
			Programs: []string{"../../cmd/farside", "./pages"},
			Built:    map[string]string{"pages.c": testjob.Compile(t, "oshcc", "-O2", "-fopenmp", "testdata/pages.c"), "oshrun": testjob.Tool(t, "oshrun")},
			Flags:    twoNodes,
		}.Rerun(t)
		return
	}
	testjob.Do(t, "./nodes.sh")
	t.Run("Homes", testHomes)
	t.Run("Pins", testPins)
}

// wantPrinted runs a line of the shell, in which variables name the programs.
func wantPrinted(t *testing.T, line, want string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Env = append(cmd.Environ(), "FARSIDE="+testguest.Program(t, "farside"), "OSHRUN="+testguest.Program(t, "oshrun"),
		"GO="+testguest.Program(t, "pages"), "C="+testguest.Program(t, "pages.c"))
	if got := strings.Join(strings.Fields(testjob.Exec(t, cmd).Output(t)), " "); got != want {
		t.Errorf("%s\nprints %q, want %q", line, got, want)
	}
}

// Each line prints a word for each PE, with a digit for each node on which that has pages.
func testHomes(t *testing.T) {
	for _, test := range []struct{ name, line, want string }{
		{"Unpinned/Go", `$FARSIDE run -n 4 $GO fresh`, "0 0 1 1"},
		{"Unpinned/C", `$FARSIDE run -n 2 $C`, "0 1"},
		{"GlobalsInTheHeap", `$FARSIDE run -n 2 $C fork`, "0 1"},
		{"PinnedByTheLauncher", `$OSHRUN -np 3 --map-by socket $C`, "0 1 0"},
		{"PinnedByAWrapper", `$FARSIDE run -n 2 sh -c 'exec taskset -c $((3 - 3 * FARSIDE_PE)) $C'`, "1 0"},
		{"OnlyEqualsDivideNodes", `$FARSIDE run -n 3 sh -c 'exec taskset -c $((FARSIDE_PE / 2 * 3))-3 $C'`, "0 1 1"},
		{"VirtualHosts", `$FARSIDE run -n 2 --virtual-hosts 2 $C`, "0 1"},
		{"Hydra", `mpiexec.hydra -hosts 127.0.0.1 -launcher fork -n 2 $C`, "0 1"},
		{"LaterArena", `OMP_PROC_BIND=true $FARSIDE run -n 2 $GO later`, "0 1"}, // which means nothing without OpenMP
		{"OwnersPolicyWins", `$FARSIDE run -n 2 sh -c 'exec numactl --membind=$((1 - FARSIDE_PE)) $C'`, "1 0"},
		{"Alone", `taskset -c 0 $C threads`, "01"},
		{"PinnedByOpenMP", `OMP_PROC_BIND=true $FARSIDE run -n 2 $C threads`, "01 01"},
		{"Cpuset", `echo $$ >/run/cpuset/node0/tasks && $FARSIDE run -n 2 $C`, "0 0"},
		{"PoliciesForbidden", `$GO forbid $FARSIDE run -n 2 sh -c 'exec taskset -c $((3 * FARSIDE_PE)) $GO fresh'`, "1 0"},
		// These two print the nodes on which each PE has run.
		{"PartedAtHome", `$FARSIDE run -n 3 $C cpus`, "0 1 1"},
		{"PartedWithNoHome", `taskset -c 2 taskset -c 0-3 numactl --localalloc $FARSIDE run -n 2 $C cpus`, "1 1"},
		{"FullNodeSpills", `$FARSIDE run -n 2 $GO spill`, "0 01"},
	} {
		t.Run(test.name, func(t *testing.T) { wantPrinted(t, test.line, test.want) })
	}
	// These mostly wait for Farside's timers.
	for _, test := range []struct{ name, line, want string }{
		{"GivenBack", `$FARSIDE run -n 2 $GO again`, "0 1"},
		{"HugePages", `$FARSIDE run -n 2 $GO huge`, "0 1"},
		{"Interleaved", `numactl --interleave=all $FARSIDE run -n 2 $GO small`, "01 01"},
	} {
		testjob.Parallel(t, test.name, func(t *testing.T) { wantPrinted(t, test.line, test.want) })
	}
}

func testPins(t *testing.T) {
	const printCPUs = ` sh -c 'while read -r key cpus; do [ $key != Cpus_allowed_list: ] || echo $FARSIDE_PE $cpus; done </proc/self/status' | sort | cut -d' ' -f2`
	for _, test := range []struct{ launch, want string }{
		{"$FARSIDE run -n 3 --map-by socket", "0-1 2-3 0-1"},
		{"$FARSIDE run -n 4 --map-by numa --bind-to core", "0 2 1 3"},
		{"$FARSIDE run --map-by ppr:2:socket", "0-1 0-1 2-3 2-3"},
		{"$FARSIDE run -n 2 --bind-to numa", "0-1 2-3"},
		{"taskset -c 1-3 $FARSIDE run -n 2 --bind-to socket", "1 2-3"},
		{"$OSHRUN -np 3 --map-by numa", "0-1 2-3 0-1"},
		{"$OSHRUN -np 2 --map-by socket:PE=2", "0-1 2-3"},
		{"$OSHRUN --map-by ppr:1:socket --bind-to core", "0 2"},
		{"$OSHRUN -np 3 --map-by core --bind-to numa", "0-1 0-1 2-3"},
		{"$OSHRUN -np 2 --bind-to socket", "0-1 2-3"},
	} {
		wantPrinted(t, test.launch+printCPUs, test.want)
	}
}
