package testjob

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// These are the needs that no one file shows to be met.
const (
	Cgo            = "cgo"
	JDK            = "a JDK of version 17 or later"
	OpenMPI        = "Open MPI's mpirun" // MPICH has a mpirun too
	Memcheck       = "a valgrind that can check what cc builds"
	Root           = "root"
	MountNamespace = "the right to make a mount namespace"
)

// Need skips the test unless the machine meets all the needs, and names the first that it does not.
// With CI=true it fails instead. A need is one of the constants above, or else:
//
//	gdb                   a program on PATH
//	cc, clang -fopenmp    a compiler, which with those flags must build a program that runs
//	sys/sdt.h             a header that cc finds
//	pmix.pc               a package that pkg-config finds
//	/usr/share/java/x.jar a file
//
// Prefix, Compile and Classes state their own needs. Call them and Need in the smallest subtest that has the need.
func Need(t testing.TB, needs ...string) {
	t.Helper()
	for _, need := range needs {
		once, _ := tried.LoadOrStore(need, sync.OnceValue(func() error { return try(need) }))
		if err := once.(func() error)(); err != nil {
			skip(t, fmt.Sprintf("%s is missing: %v", need, err))
		}
	}
}

// Missing skips the test for lack of something that only the test itself can try. With CI=true it fails instead.
func Missing(t testing.TB, what string) {
	t.Helper()
	skip(t, what+" is missing")
}

func skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

var tried sync.Map // from need to func() error

// try returns why a need is not met.
func try(need string) error {
	words := strings.Fields(need)
	switch {
	case need == Cgo:
		return tryCgo()
	case need == JDK:
		return tryJDK()
	case need == OpenMPI:
		return tryCommand(`Open MPI|OpenRTE`, "mpirun", "--version")
	case need == Memcheck: // it needs the C library's symbols, and may be too old for the compiler's
		return tryCompiler([]string{"cc", "-g"}, "valgrind", "-q")
	case need == Root:
		if os.Geteuid() != 0 {
			return fmt.Errorf("this is user %d", os.Geteuid())
		}
		return nil
	case need == MountNamespace:
		return tryCommand(``, "unshare", "-rm", "true")
	case need == "man": // a minimized Ubuntu has a stand-in
		return tryCommand(`^man \d`, "man", "--version")
	case trialSources[words[0]].name != "":
		return tryCompiler(words)
	case filepath.IsAbs(need):
		_, err := os.Stat(need)
		return err
	case strings.HasSuffix(need, ".h"):
		return tryCommand(``, "cc", "-fsyntax-only", "-include", need, "-xc", os.DevNull)
	case strings.HasSuffix(need, ".pc"):
		return tryCommand(``, "pkg-config", "--print-errors", "--exists", strings.TrimSuffix(need, ".pc"))
	}
	_, err := exec.LookPath(need)
	return err
}

// tryCommand runs a command, which must succeed and print a match of pattern.
func tryCommand(pattern string, line ...string) error {
	output, err := exec.Command(line[0], line[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if !regexp.MustCompile(pattern).Match(output) {
		first, _, _ := strings.Cut(string(output), "\n")
		return fmt.Errorf("%s prints %q", strings.Join(line, " "), first)
	}
	return nil
}

type trialSource struct{ name, text string }

// The headers and libraries that these use come in other packages than the compilers.
var (
	trialC = trialSource{"trial.c", `#include <errno.h>
#ifdef _OPENMP
#include <omp.h>
int main(void) { return omp_get_thread_num(); }
#else
int main(void) { return 0; }
#endif
`}
	trialCxx     = trialSource{"trial.cc", "#include <new>\nint main() { delete new int; }\n"}
	trialSources = map[string]trialSource{
		"cc": trialC, "gcc": trialC, "clang": trialC,
		"c++": trialCxx, "g++": trialCxx, "clang++": trialCxx,
		"gfortran": {"trial.f90", "continue\nend\n"},
	}
)

// tryCompiler builds a program, which must then run in silence, under the runner if there is one.
func tryCompiler(line []string, runner ...string) error {
	folder, err := os.MkdirTemp("", "trial")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	trial, program := trialSources[line[0]], filepath.Join(folder, "trial")
	source := WriteFile(filepath.Join(folder, trial.name), trial.text)
	if err := tryCommand(``, slices.Concat(line, []string{"-o", program, source})...); err != nil {
		return err
	}
	return tryCommand(`^$`, append(runner, program)...)
}

// Go turns cgo off where it finds no gcc, even if cc is another compiler.
func tryCgo() error { return tryCommand(`(?m)^1$`, "go", "env", "CGO_ENABLED") }

// The tests run the JDK on PATH, and java/java.mk prefers that of JAVA_HOME.
func tryJDK() error {
	if _, err := exec.LookPath("java"); err != nil {
		return err
	}
	javac, err := exec.LookPath("javac")
	if err != nil {
		return err
	}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return errors.Join(tryJavac(javac), tryJavac(filepath.Join(home, "bin", "javac")))
	}
	return tryJavac(javac)
}

func tryJavac(javac string) error {
	return tryCommand(`(?m)^javac (1[7-9]|[2-9]\d)`, javac, "-version")
}
