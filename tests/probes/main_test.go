// Package probes tests descriptors and the scripts made from them, against real libraries and tracers.
package probes

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/farside/farside/internal/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestCommands(t *testing.T) {
	testjob.Need(t, "dtrace") // comes with sys/sdt.h
	bin := filepath.Dir(testjob.Tool(t, "farside"))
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
	return testjob.Start(t, exec.Command(testjob.Tool(t, "farside"), args...)).Wait().Output(t)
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

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestJNIDescriptorMatchesTheJDK(t *testing.T) {
	got := farside(t, "probes", "check", installed(t, "share/farside/probes/jni.desc"), "--lib", libjvm(t))
	if !strings.HasPrefix(got, `473 of 473 probes match the provider "hotspot_jni"`) {
		t.Errorf("got %s", got)
	}
}

// elaborate returns the script as SystemTap has it after pass 2, for which a sketch of a kernel is enough.
func elaborate(t *testing.T, script string) string {
	testjob.Need(t, "stap")
	kernel := t.TempDir()
	writeFile(t, kernel+"/.config", "CONFIG_TRACEPOINTS=y\nCONFIG_UPROBES=y\nCONFIG_ARCH_SUPPORTS_UPROBES=y\n")
	writeFile(t, kernel+"/include/config/kernel.release", "6.1.0\n")
	writeFile(t, kernel+"/Module.symvers", "")
	cmd := exec.Command("stap", "-p2", "-r", kernel, "-I", installed(t, "share/farside/tapset"), "-e", script)
	cmd.Env = append(cmd.Environ(), "SYSTEMTAP_DIR="+t.TempDir())
	result := testjob.Start(t, cmd).Wait()
	if result.Status != 0 {
		t.Fatal(result.Stderr)
	}
	return result.Stdout
}

func TestSystemTapAcceptsTheJNITapset(t *testing.T) {
	libjvm(t)
	got := elaborate(t, "probe hotspot.jni.* { println(name, probestr) } probe hotspot.jni.*.return { println(name, retstr) }")
	if sites := strings.Count(got, "\nprocess("); sites < 473 {
		t.Errorf("only %d probes were found", sites)
	}
}
