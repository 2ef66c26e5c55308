package tests

import (
	"os/exec"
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
	with(`[ $FARSIDE_PE = 0 ] || export FARSIDE_ENCRYPT=off`).WantFailure(t, `.*FARSIDE_ENCRYPT differs here and on PE \d, and must be the same for all`)
}
