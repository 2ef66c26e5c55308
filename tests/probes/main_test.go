// Package probes tests descriptors and the scripts made from them, against real libraries and tracers.
package probes

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/farside/farside/internal/tools/gen"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestCommands(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "cc", "sys/sdt.h")
	bin := filepath.Dir(testjob.Launcher(t))
	testscript.Run(t, testscript.Params{
		Dir:      "testdata",
		Deadline: time.Now().Add(2 * time.Minute),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
			return nil
		},
	})
}

func installed(t *testing.T, path string) string { return filepath.Join(testjob.Prefix(t), path) }

func farside(t *testing.T, args ...string) string {
	t.Helper()
	return testjob.Exec(t, exec.Command(testjob.Launcher(t), args...)).Output(t)
}

func libjvm(t *testing.T) string {
	testjob.Need(t, "java")
	java, _ := exec.LookPath("java")
	java, err := filepath.EvalSymlinks(java)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(java, "../../lib/server/libjvm.so")
}

func TestJNIDescriptorMatchesTheJDK(t *testing.T) {
	t.Parallel()
	got := farside(t, "probes", "check", installed(t, "share/farside/probes/jni.desc"), "--lib", libjvm(t))
	if !strings.HasPrefix(got, `473 of 473 probes match the provider "hotspot_jni"`) {
		t.Errorf("got %s", got)
	}
}

// elaborate returns the script as SystemTap has it after pass 2, for which a sketch of a kernel is enough.
func elaborate(t *testing.T, script string) string {
	testjob.Need(t, "stap")
	kernel := t.TempDir()
	testjob.WriteFile(kernel+"/.config", "CONFIG_TRACEPOINTS=y\nCONFIG_UPROBES=y\nCONFIG_ARCH_SUPPORTS_UPROBES=y\n")
	testjob.WriteFile(kernel+"/include/config/kernel.release", "6.1.0\n")
	testjob.WriteFile(kernel+"/Module.symvers", "")
	cmd := exec.Command("stap", "-v", "-p2", "-r", kernel, "-I", installed(t, "share/farside/tapset"), "-e", script)
	cmd.Env = append(cmd.Environ(), "SYSTEMTAP_DIR="+t.TempDir())
	result := testjob.Exec(t, cmd)
	if result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	return result.Stdout
}

func TestSystemTapAcceptsTheJNITapset(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.JDK) // without which the tapset is not installed
	got := elaborate(t, "probe hotspot.jni.* { println(name, probestr) } probe hotspot.jni.*.return { println(name, retstr) }")
	if sites := strings.Count(got, "\nprocess("); sites < 473 {
		t.Errorf("only %d probes were found", sites)
	}
}

func TestOpenSHMEMDescriptorMatchesTheLibrary(t *testing.T) {
	t.Parallel()
	got := farside(t, "probes", "check", installed(t, "share/farside/probes/openshmem.desc"), "--lib", installed(t, "lib/libfarside.so"))
	count := 2*len(gen.Functions()) - 1 // shmem_global_exit never returns
	if want := fmt.Sprintf("%d of %[1]d probes match the provider \"farside\"\n", count); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSystemTapAcceptsTheOpenSHMEMTapset(t *testing.T) {
	t.Parallel()
	got := elaborate(t, `probe farside.shmem_long_*, farside.shmem_team_* { println(probestr) }
		probe farside.shmem_info_get_name { println(name, name_) }
		probe farside.shmem_malloc.return { println(ret, retstr) }`)
	for _, want := range []string{"shmem_long_put(dest=0x%x, source=0x%x, nelems=%d, pe=%d)", `(retstr) = (sprintf("0x%x", ret))`} {
		if !strings.Contains(got, want) {
			t.Errorf("SystemTap did not resolve %s", want)
		}
	}
}

func TestReportsARealJob(t *testing.T) {
	t.Parallel()
	trace := t.TempDir() + "/job.json"
	farside(t, "run", "-n", "2", "--trace", trace, testjob.Compile(t, "oshcc", "-O2", "testdata/calls.c"))
	got := farside(t, "report", trace)
	for _, want := range []string{"2 PEs made 8 calls", "44 B in puts, gets and atomics", "28 B from PE 0 to PE 1"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}
