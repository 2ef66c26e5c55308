package tests

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func onVirtualHosts(t *testing.T, hosts, size int, line ...string) testjob.Result {
	t.Helper()
	options := []string{"run", "-n", strconv.Itoa(size), "--virtual-hosts", strconv.Itoa(hosts)}
	return testjob.Exec(t, exec.Command(testjob.Launcher(t), append(options, line...)...))
}

func TestLinksGrowWithHosts(t *testing.T) {
	t.Parallel()
	output := onVirtualHosts(t, 3, 48, program(t), "all-to-all").Output(t)
	if got, _ := strconv.Atoi(strings.TrimSpace(output)); got < 2 || got > 6 {
		t.Errorf("a PE has %s sockets, want a link to each other host and few more", output)
	}
}

func TestLinksOutgrowTheSoftLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", testjob.Source("everyone.c", `#include <fcntl.h>
#include <shmem.h>
int main(void) {
    static long count;
    shmem_init();
    for (int pe = 0; pe < shmem_n_pes(); pe++) shmem_long_atomic_inc(&count, pe);
    shmem_barrier_all();
    if (count != shmem_n_pes() || open("/dev/null", O_RDONLY) < 0) return 1;
    shmem_finalize();
}
`))
	wantOutput(t, onVirtualHosts(t, 20, 20, "sh", "-c", `ulimit -Sn 24; exec "$0"`, program), "")
}

func TestEncryptionSetting(t *testing.T) {
	t.Parallel()
	with := func(script string) testjob.Result {
		return onVirtualHosts(t, 2, 2, "sh", "-c", script+`; exec "$0" all-to-all`, program(t))
	}
	with(`export FARSIDE_ENCRYPT=off`).Output(t)
	with(`export FARSIDE_ENCRYPT=no`).WantFailure(t, `.*FARSIDE_ENCRYPT.*want on or off`)
	with(`[ $FARSIDE_PE = 0 ] || export FARSIDE_ENCRYPT=off`).WantFailure(t, `.*FARSIDE_ENCRYPT differs on PE 0 and PE \d, and must be the same for all`)
}

const overLibfabricShm = `export FARSIDE_CARRIER=libfabric FI_PROVIDER=shm`

func TestCarriersThatDifferAreNamed(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.Cgo, "libfabric.pc")
	onVirtualHosts(t, 2, 2, "sh", "-c", overLibfabricShm+`; [ $FARSIDE_PE = 0 ] || export FARSIDE_CARRIER=tcp; exec "$0"`, idleC(t)).
		WantFailure(t, `.*FARSIDE_CARRIER must be the same for all, but PE 0 uses libfabric and PE 1 tcp`)
}

func TestFailureToListenIsSaidOnce(t *testing.T) {
	t.Parallel()
	for _, line := range [][]string{{program(t), "all-to-all"}, {idleC(t)}} {
		with := func(variables ...string) testjob.Result {
			return onVirtualHosts(t, 2, 4, slices.Concat([]string{"env"}, variables, line)...)
		}
		with("FARSIDE_CARRIER=libfabric", "FI_PROVIDER=absent").WantFailure(t, `shmem: PE \d: FARSIDE_CARRIER=libfabric: .*`)
		with("FARSIDE_PORTS=21710-21711").WantFailure(t, `shmem: PE \d: FARSIDE_PORTS=21710-21711: every port is in use, .*`)
	}
}

func TestLibfabricLeavesNoFile(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.Cgo, "libfabric.pc")
	// The launcher does not reap a wrapper's child.
	pids := onVirtualHosts(t, 2, 2, "sh", "-c", overLibfabricShm+`; "$0" & echo $!; wait $!`, idleC(t)).Output(t)
	for pid := range strings.FieldsSeq(pids) {
		if left, _ := filepath.Glob("/dev/shm/" + pid + ":*"); left != nil {
			t.Errorf("%s is left", left)
		}
	}
}

func idleC(t *testing.T) string {
	return testjob.Compile(t, "oshcc", testjob.Source("idle.c", "#include <shmem.h>\nint main(void) { shmem_init(); shmem_finalize(); }\n"))
}
