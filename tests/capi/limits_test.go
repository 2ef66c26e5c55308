package capi_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// The limit on address space is the PEs' own, as the launcher's runtime must fit too.
func TestTooLittleAddressSpaceIsOneLine(t *testing.T) {
	t.Parallel()
	c := testjob.Compile(t, "oshcc", "../../examples/c/ring.c")
	limited := func(kibibytes int, program string) []string {
		return []string{"sh", "-c", fmt.Sprintf(`ulimit -v %d; exec "$0"`, kibibytes), program}
	}
	for _, kibibytes := range []int{200_000, 600_000} {
		line := limited(kibibytes, c)
		testjob.Exec(t, exec.Command(line[0], line[1:]...)).WantFailure(t, `shmem: out of address space; raise ulimit -v`)
		for _, program := range []string{c, testjob.Build(t, "../../examples/squares")} {
			testjob.Run(t, 3, limited(kibibytes, program)...).WantFailure(t, `farside: PE \d: out of address space; raise ulimit -v`)
		}
	}
}

func TestTooFewThreadsIsOneLine(t *testing.T) {
	testjob.Need(t, testjob.Root, "prlimit")  // to become a user who runs nothing else
	folder, err := os.MkdirTemp("", "limits") //nolint:usetesting // that user cannot enter a t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	c, squares := testjob.Compile(t, "oshcc", "../../examples/c/ring.c"), testjob.Build(t, "../../examples/squares")
	setUp := exec.Command("sh", "-c", `cp "$1" c && cp "$2" go && cp "$3"/bin/farside "$3"/lib/libfarside*.so . && chmod -R a+rX .`, "sh", c, squares, testjob.Prefix(t))
	setUp.Dir = folder
	testjob.Exec(t, setUp).Output(t)

	user := uint32(1<<30 + os.Getpid())
	runWith := func(threads int, line string) testjob.Result {
		cmd := exec.Command("prlimit", append([]string{fmt.Sprint("--nproc=", threads)}, strings.Fields(line)...)...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "LD_LIBRARY_PATH="+filepath.Clean(folder))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		return testjob.Exec(t, cmd)
	}
	runWith(2, "./c").WantFailure(t, `shmem: cannot start a thread; raise ulimit -u`)
	for _, line := range []string{"./farside run -n 8 ./c", "./farside run -n 8 ./go"} {
		for _, threads := range []int{12, 30, 48, 54} { // too few for the launcher, and then for the PEs
			runWith(threads, line).WantFailure(t, `farside: .*; raise ulimit -u.*`)
		}
		runWith(1000, line).Output(t)
	}
}
