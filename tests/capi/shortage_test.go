package capi_test

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// Each team takes some of the Go core's memory, of which the program allows no more.
// A limit on addresses would not do, as it may stop the control file first, and the split then only returns an error.
const greedySource = `#include <shmem.h>
#include <stdio.h>
#include <sys/resource.h>

int main(int argc, char **argv) {
    shmem_init();
    if (shmem_my_pe() == 0) fputs("started\n", stderr);
    shmem_barrier_all();
    (void)argv;
    if (argc > 1 || shmem_my_pe() == 1) {
        fputs("unfinished", stdout);
        setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 20, 1 << 20});
    }
    shmem_team_t team;
    for (int i = 0; i < 100000 && shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 3, NULL, 0, &team) == 0; i++) continue;
    return 3;
}
`

func TestCoreOutOfMemoryIsOneLine(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", testjob.Source("greedy.c", greedySource))
	for pes, line := range map[string][]string{`1`: {program}, `\d`: {program, "all"}} {
		r := testjob.Run(t, 3, line...)
		r.Stderr = strings.Replace(r.Stderr, "started\n", "", 1)
		r.WantFailure(t, `\w+: PE `+pes+`: (out of .*; raise ulimit -d|shmem_team_split_strided: no memory for another team)`) // C's own heap may run out first
		if !strings.Contains(r.Stdout, "unfinished") {
			t.Errorf("the output is lost: %v", r)
		}
	}
}
