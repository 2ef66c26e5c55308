package launch_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/must"
)

var module = map[string]string{
	"go.mod":         "module example.test/other\n\ngo 1.26\n",
	"words/words.go": "package words\n\nconst Greeting = `hello`\n",
	"hello/main.go":  "package main\n\nimport `example.test/other/words`\n\nfunc main() { println(words.Greeting) }\n",
	"spin/main.go":   "package main\n\nimport `time`\n\nfunc main() { println(`ready`); time.Sleep(time.Hour) }\n",
	"broken/main.go": "package main\n\nfunc main() { missing() }\n",
	"data/text":      "not a program\n",
	"data/garbage":   "not a program\n",
	"data/orphan":    "#!/no/such/interpreter\n",
}

func TestGoSource(t *testing.T) {
	t.Parallel()
	folder := writeFiles(t, module)
	for _, program := range []string{"hello", "hello/main.go"} {
		start(t, launch.Config{PEs: 2, Program: folder + "/" + program}).finish(0, "hello\nhello\n")
	}
	start(t, launch.Config{PEs: 3, Program: folder + "/broken"}).
		finish(1, "# example.test/other/broken\n./main.go:3:15: undefined: missing\n")
}

func TestKilledLauncherLeavesNoBinary(t *testing.T) {
	t.Parallel()
	l := start(t, launch.Config{PEs: 2, Program: writeFiles(t, module) + "/spin"})
	l.await("the PEs", func() bool { return l.stderr.String() == "ready\nready\n" })
	l.signalGroup(syscall.SIGKILL)
	l.finish(-1, anyText)
}

func TestEndDuringBuild(t *testing.T) {
	t.Parallel()
	folder := writeFiles(t, map[string]string{"main.go": "", "go": "#!/bin/sh\nmktemp >&2; sleep 1000\n"})
	must.Do(os.Chmod(folder+"/go", 0o755))
	for sig, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGKILL: -1} {
		l := newLauncher(t, launch.Config{PEs: 2, Program: folder})
		l.Env = append(l.Env, "PATH="+folder+":"+os.Getenv("PATH"))
		l.start().await("the build", func() bool { return strings.HasPrefix(l.stderr.String(), l.tempDir) })
		l.signal(sig)
		l.finish(status, anyText)
	}
}

func TestBadProgram(t *testing.T) {
	t.Parallel()
	folder := writeFiles(t, module)
	must.Do(os.Chmod(folder+"/data/garbage", 0o755))
	must.Do(os.Chmod(folder+"/data/orphan", 0o755))
	for _, c := range []struct {
		program, cause string
		status         int
	}{
		{"no-such-program", "not found on PATH or in the current directory", 127},
		{"./missing", "no such file or directory", 127},
		{"data/orphan", "it or its interpreter is missing", 127},
		{"data", "it is a folder with no Go files", 126},
		{"data/text", "it is not executable", 126},
		{"data/text/below", "not a directory", 126},
		{"data/garbage", "it is neither a binary for this machine nor a script that starts with #!", 126},
		{"./words", "it is not a main package", 126},
	} {
		l := newLauncher(t, launch.Config{PEs: 4, Program: c.program})
		l.Dir = folder
		l.start().finish(c.status, fmt.Sprintf("farside: cannot run %q: %s\n", c.program, c.cause))
	}
	start(t, script(65536, "true")).finish(2, "farside: a job has 1 to 65535 PEs, not 65536\n")
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, launch.Config{PEs: 1, Program: "printenv", Args: []string{"A", "B", "FARSIDE_PE"}, Env: []string{"B=new"}})
	l.Env = append(l.Env, "A=kept", "B=old", "FARSIDE_PE=7")
	expect(t, l.start().finish(0, ""), "kept\nnew\n0\n")
}

func TestInheritedDescriptors(t *testing.T) {
	t.Parallel()
	l := newLauncher(t, script(2, "cat /dev/fd/3 /dev/fd/10"))
	f, err := os.Open(writeFiles(t, map[string]string{"f": "text\n"}) + "/f")
	must.Do(err)
	l.ExtraFiles = []*os.File{0: f, 7: f}
	expect(t, l.start().finish(0, ""), strings.Repeat("text\n", 4))
	must.Do(f.Close())
}

func TestPinning(t *testing.T) {
	t.Parallel()
	var allowed unix.CPUSet
	must.Do(unix.SchedGetaffinity(0, &allowed))
	cpus := min(allowed.Count(), 8)
	cfg := script(2*cpus, `awk '/^Cpus_allowed_list/ { print ENVIRON["FARSIDE_PE"], $2 }' /proc/self/status`)
	must.Do(cfg.Placement.Binding.Set("core"))
	cpuOf := map[int]int{}
	for line := range strings.Lines(start(t, cfg).finish(0, "")) {
		var rank, cpu int
		if _, err := fmt.Sscanf(line, "%d %d\n", &rank, &cpu); err != nil || !allowed.IsSet(cpu) {
			t.Fatalf("not pinned to one allowed CPU: %q", line)
		}
		cpuOf[rank] = cpu
	}
	for a := range cfg.PEs {
		for b := range a {
			if (cpuOf[a] == cpuOf[b]) != ((a-b)%allowed.Count() == 0) {
				t.Fatalf("not round-robin: %v", cpuOf)
			}
		}
	}
	expect(t, start(t, script(1, "env -u OMP_NUM_THREADS nproc")).finish(0, ""), strconv.Itoa(allowed.Count())+"\n")
}
