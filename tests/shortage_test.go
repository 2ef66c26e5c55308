package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// greedy returns a command line that runs the program of that name, after a line of shell.
func greedy(t *testing.T, before, args string) []string {
	return []string{"sh", "-c", before + `; exec "$0" ` + args, testjob.Build(t, "./testdata/greedy")}
}

func TestShortageIsOneLine(t *testing.T) {
	t.Parallel()
	const (
		space, data = "ulimit -v 3000000", "ulimit -d 300000"
		giant       = `out of memory: asked for 281473902968832 bytes \(main.go:\d+\)`
		growing     = `out of memory(: asked for \d+ bytes \(main.go:\d+\))?`
	)
	for _, c := range []struct{ before, args, want string }{
		{":", "make one", `shmem: PE 1: ` + giant},
		{":", "library one", `shmem: PE 1: ` + giant},
		{":", "goroutines all", `shmem: PE \d: ` + giant},
		{space, "grow one", `shmem: PE 1: ` + growing + `; raise ulimit -v`},
		{data, "grow all", `shmem: PE \d: ` + growing + `; raise ulimit -d`},
		{data, "stack one", `shmem: PE 1: out of memory.*; raise ulimit -d`},
	} {
		for _, hosts := range []string{"--virtual-hosts=1", "--virtual-hosts=2"} {
			r := testjob.Run(t, 3, append([]string{hosts}, greedy(t, c.before, c.args)...)...)
			r.WantFailure(t, c.want)
			if r.Stdout != "unfinished" {
				t.Errorf("%s: the output is lost: %v", c.args, r)
			}
		}
	}
	line := greedy(t, ":", "make all")
	testjob.Exec(t, exec.Command(line[0], line[1:]...)).WantFailure(t, `shmem: PE 0: `+giant)
	for _, r := range newJoinedJob(t).run(line...) {
		r.WantFailure(t, `shmem: PE \d: `+giant)
	}
	testjob.Run(t, 3, greedy(t, "ulimit -v 1000000", "make none")...).WantFailure(t, `farside: PE \d: .*; raise ulimit .*`)
	r := testjob.Run(t, 3, greedy(t, ":", "make before")...)
	r.Stderr = strings.ReplaceAll(r.Stderr, "starting\n", "")
	r.WantFailure(t, `farside: PE \d: `+giant)
}

// Under this limit, it is often the collector that is refused memory.
func TestShortageInTheCollectorIsOneLine(t *testing.T) {
	t.Parallel()
	for kibibytes := 260_000; kibibytes < 320_000; kibibytes += 3000 {
		line := greedy(t, fmt.Sprint("ulimit -d ", kibibytes), "grow all")
		testjob.Run(t, 2, line...).WantFailure(t, `\w+: PE \d: (out of memory|cannot start a thread).*`)
	}
}

func TestThreadWithNoStackIsOneLine(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.Cgo) // without it, threads have such small stacks that too many would start
	testjob.Run(t, 3, greedy(t, "ulimit -d 300000", "threads one")...).WantFailure(t, `\w+: PE 1: (cannot start a thread|out of memory).*`)
}

func TestTooManyThreadsIsOneLine(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.Root, "prlimit", "setpriv") // to become a user who runs nothing else
	const script = `exec prlimit --nproc=40 setpriv --reuid=$1 --regid=$1 --clear-groups /proc/self/fd/3 threads all 3<"$0"`
	program := filepath.Join(t.TempDir(), "greedy")
	testjob.Do(t, "env", "CGO_ENABLED=0", "go", "build", "-o", program, "./testdata/greedy")
	cmd := exec.Command("sh", "-c", script, program, fmt.Sprint(1<<30+os.Getpid()))
	testjob.Exec(t, cmd).WantFailure(t, `shmem: PE 0: cannot start a thread; raise ulimit -u`)
}

func TestOtherCrashesKeepTheirTrace(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, args, head string }{
		{":", "overflow one", `runtime: goroutine stack exceeds (.*\n)+fatal error: stack overflow`},
		{":", "unlock one", `fatal error: sync: unlock of unlocked mutex`},
		{":", "panic one", `panic: out of memory`},
		{"export GOTRACEBACK=system", "make one", `runtime: out of memory: .*\nfatal error: out of memory`},
	} {
		r := testjob.Run(t, 3, greedy(t, c.before, c.args)...)
		if want := `^` + c.head + `\n(.*\n)+.*greedy/main.go:\d+.*\n(.*\n)*farside: PE 1 exited with status 2.*\n$`; !regexp.MustCompile(want).MatchString(r.Stderr) {
			t.Errorf("want `%s`, got %v", want, r)
		}
	}
}

func TestWordsOfAShortageAreOnlyOutput(t *testing.T) {
	t.Parallel()
	const words = "fatal error: out of memory\nruntime: out of memory: cannot allocate it\n"
	for args, want := range map[string]string{"words one": words, "words before": "starting\n" + words} {
		line := greedy(t, `[ $FARSIDE_PE = 1 ] || exec 2>/dev/null`, args)
		if r := testjob.Run(t, 3, line...); r.Status != 0 || r.Stderr != want {
			t.Errorf("want %q, got %v", want, r)
		}
	}
	for status, want := range []string{words, words + "farside: PE 0 exited with status 1\n"} {
		if r := testjob.Run(t, 1, "sh", "-c", fmt.Sprint(`printf "$0" >&2; exit `, status), words); r.Stderr != want {
			t.Errorf("want %q, got %v", want, r)
		}
	}
}

// The test plays the kernel's part, in control groups that are only files.
func TestKillForWantOfMemoryIsNamed(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.MountNamespace)
	const script = `mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir memory
		count() { printf 'oom_kill_disable 0\noom_kill %d\n' $1 ; }
		count 4 | tee memory.events memory/memory.oom_control; count $1 >after
		"$0" run -n 2 sh -c '[ $FARSIDE_PE = 1 ] || exec sleep 60; tee memory.events memory/memory.oom_control <after; kill -KILL $$'`
	for kills, remark := range map[string]string{"4": "", "5": ": out of memory"} {
		cmd := exec.Command("unshare", "-rm", "sh", "-ec", script, testjob.Launcher(t), kills)
		testjob.Exec(t, cmd).WantFailure(t, `farside: PE 1 was killed by SIGKILL`+remark)
	}
}
