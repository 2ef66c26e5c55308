package trace_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/gen"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestEveryFunctionHasItsProbes(t *testing.T) {
	t.Parallel()
	library, err := elf.Open(filepath.Join(testjob.Prefix(t), "lib", "libfarside.so"))
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	notes, err := library.Section(".note.stapsdt").Data()
	if err != nil {
		t.Fatal(err)
	}
	probes, arguments := library.Section(".probes"), map[string]int{}
	for len(notes) > 0 {
		const header, addresses = 20, 24
		size := int(binary.LittleEndian.Uint32(notes[4:]))
		if semaphore := binary.LittleEndian.Uint64(notes[header+16:]); semaphore-probes.Addr >= probes.Size {
			t.Fatalf("a semaphore is at %#x", semaphore)
		}
		texts := bytes.Split(notes[header+addresses:header+size], []byte{0})
		arguments[string(texts[0])+":"+string(texts[1])] = len(bytes.Fields(texts[2]))
		notes = notes[header+(size+3)&^3:]
	}
	want := func(name string, count int) {
		if got, found := arguments["farside:"+name]; !found || got != count {
			t.Errorf("%s: found: %t, with %d arguments for %d", name, found, got, count)
		}
		delete(arguments, "farside:"+name)
	}
	for _, f := range gen.Functions() {
		want(f.Name+"__entry", len(f.ProbeArguments()))
		if f.ProbeResult() {
			want(f.Name+"__return", 1)
		} else if f.Returns() {
			want(f.Name+"__return", 0)
		}
	}
	if len(arguments) > 0 {
		t.Errorf("unexpected probes: %v", arguments)
	}
}

// debugFirstPE returns the output of a job of two PEs, the first of which runs under gdb.
func debugFirstPE(t *testing.T, commands string, program ...string) string {
	t.Helper()
	testjob.Need(t, "gdb")
	script := filepath.Join(t.TempDir(), "commands")
	if err := os.WriteFile(script, []byte(commands), 0o644); err != nil {
		t.Fatal(err)
	}
	const wrapper = `[ "$FARSIDE_PE" = 0 ] && exec gdb -nx -batch -x "$0" --args "$@" 2>&1; exec "$@"`
	cmd := exec.Command(testjob.Launcher(t), append([]string{"run", "-n", "2", "sh", "-c", wrapper, script}, program...)...)
	return testjob.Exec(t, cmd).Stdout
}

func wantInOrder(t *testing.T, got string, patterns ...string) {
	t.Helper()
	if pattern := "(?s)" + strings.Join(patterns, ".*"); !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("want `%s`, got:\n%s", pattern, got)
	}
}

func TestProbesFireInJava(t *testing.T) {
	t.Parallel()
	got := debugFirstPE(t, `
		handle SIGSEGV nostop noprint pass
		set breakpoint pending on
		break -probe-stap farside:shmem_long_p__entry
		run
		printf "p %d %d\n", $_probe_arg1, $_probe_arg2
		kill
		quit 9`, testjob.Java(t, "testdata/Program.java")...)
	wantInOrder(t, got, "p 42 1\n")
}

func TestProbesFireWithTheirArguments(t *testing.T) {
	t.Parallel()
	got := debugFirstPE(t, `
		break main
		run
		delete
		tbreak -probe-stap farside:shmem_n_pes__return
		continue
		printf "size %d\n", $_probe_arg0
		break -probe-stap farside:shmem_double_p__entry
		break -probe-stap farside:shmem_long_atomic_fetch_add__entry
		break -probe-stap farside:shmem_long_atomic_fetch_add__return
		break -probe-stap farside:shmem_long_iput__entry
		continue
		printf "p %d %lx %d\n", $_probe_arg0 == &real, $_probe_arg1, $_probe_arg2
		continue
		printf "add %d %ld %d\n", $_probe_arg0 == &'program.c'::data[7], $_probe_arg1, $_probe_arg2
		continue
		printf "result %ld\n", $_probe_arg0
		continue
		printf "iput %d: %d %d %d %d\n", $_probe_argc, $_probe_arg2, $_probe_arg3, $_probe_arg4, $_probe_arg5
		kill
		quit 9`, cProgram(t), "probed")
	wantInOrder(t, got, "size 2\n", "p 1 3ff8000000000000 0\n", "add 1 -2 0\n", "result -5\n", "old -5\n", "iput 6: 2 3 4 1\n")
}
