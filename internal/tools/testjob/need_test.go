package testjob

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
)

// onlyOnPath leaves nothing on PATH but the given shell scripts.
func onlyOnPath(t *testing.T, scripts map[string]string) {
	folder := t.TempDir()
	for name, text := range scripts {
		must.Do(os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+text+"\n"), 0o755))
	}
	t.Setenv("PATH", folder)
}

func wantCause(t *testing.T, need, cause string) {
	t.Helper()
	if err := try(need); (err == nil) != (cause == "") || !strings.Contains(fmt.Sprint(err), cause) {
		t.Errorf("%s: got %v, want the cause %q", need, err, cause)
	}
}

func TestAProgramOnPathMayNotBeEnough(t *testing.T) {
	t.Setenv("JAVA_HOME", "")
	for _, c := range []struct {
		need    string
		scripts map[string]string
		cause   string
	}{
		{"gdb", nil, "not found"},
		{"gdb", map[string]string{"gdb": ""}, ""},
		{"gcc", map[string]string{"gcc": "echo no errno.h; exit 1"}, "no errno.h"},
		{"man", map[string]string{"man": "echo This system has been minimized"}, "minimized"},
		{"man", map[string]string{"man": "echo man 2.11.2"}, ""},
		{"pmix.pc", map[string]string{"pkg-config": `echo "no $3"; exit 1`}, "no pmix\n"},
		{OpenMPI, map[string]string{"mpirun": "echo HYDRA build details:"}, "HYDRA"},
		{OpenMPI, map[string]string{"mpirun": "echo 'mpirun (Open MPI) 4.1.4'"}, ""},
		{JDK, map[string]string{"java": ""}, "javac"},
		{JDK, map[string]string{"java": "", "javac": "echo javac 11.0.2"}, "11.0.2"},
		{JDK, map[string]string{"java": "", "javac": "echo javac 21"}, ""},
	} {
		onlyOnPath(t, c.scripts)
		wantCause(t, c.need, c.cause)
	}
}

func TestHeadersFlagsAndFilesAreTried(t *testing.T) {
	Need(t, "cc")
	wantCause(t, "stdio.h", "")
	wantCause(t, "sys/absent.h", "sys/absent.h")
	wantCause(t, "cc -lm", "")
	wantCause(t, "cc -labsent", "-labsent")
	wantCause(t, WriteFile(t.TempDir()+"/present.jar", ""), "")
	wantCause(t, t.TempDir()+"/absent.jar", "no such file")
}

func TestMemcheckMustBeSilent(t *testing.T) {
	Need(t, "cc")
	path := os.Getenv("PATH")
	for script, cause := range map[string]string{"": "", "echo install libc6-dbg; exit 1": "libc6-dbg", "echo unhandled dwarf2": "dwarf2"} {
		onlyOnPath(t, map[string]string{"valgrind": script})
		t.Setenv("PATH", os.Getenv("PATH")+":"+path)
		wantCause(t, Memcheck, cause)
	}
}

func TestCgoMayBeTurnedOff(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	wantCause(t, Cgo, "CGO_ENABLED")
}

// A verdict is a test that only notes how it is ended.
type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Skip(args ...any)  { v.text += fmt.Sprint("skip: ", args[0]) }
func (v *verdict) Fatal(args ...any) { v.text += fmt.Sprint("fail: ", args[0]) }

func TestAnUnmetNeedSkipsExceptInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skip: absent-tool is missing", "true": "fail: absent-tool is missing"} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		Need(v, "go", "absent-tool")
		if !strings.HasPrefix(v.text, want) {
			t.Errorf("with CI=%s got %q, want %q", ci, v.text, want)
		}
	}
}
