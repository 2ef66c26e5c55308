// Package java_test runs the Java binding in real JVMs. Most checks are JUnit tests in testdata.
package java_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

const (
	junit    = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar"
	examples = "../../examples/java"
)

// These make a JVM start sooner.
var brief = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

func TestMain(m *testing.M) { testjob.Main(m) }

func installed(t *testing.T, path string) string {
	t.Helper()
	testjob.Need(t, "javac", "java")
	return filepath.Join(testjob.Prefix(t), path)
}

func jar(t *testing.T) string {
	t.Helper()
	return installed(t, "share/java/farside.jar")
}

var compiled struct {
	sync.Once
	err error
}

// classes returns the class path of the tests and examples, which lacks the jar.
func classes(t *testing.T) string {
	t.Helper()
	if _, err := os.Stat(filepath.SplitList(junit)[0]); err != nil {
		testjob.Need(t, "Debian's junit4")
	}
	folder, oshjavac := installed(t, "../classes"), installed(t, "bin/oshjavac")
	compiled.Do(func() {
		args := []string{"-J" + brief[0], "-J" + brief[1], "-Xlint:all,-path", "-Werror", "-XDstringConcat=inline", "-cp", junit, "-d", folder}
		for _, source := range []string{"testdata", examples, "../../bench/java"} {
			files, _ := filepath.Glob(source + "/*.java") // the pattern is valid
			args = append(args, files...)
		}
		if output, err := exec.Command(oshjavac, args...).CombinedOutput(); err != nil {
			compiled.err = fmt.Errorf("oshjavac: %w\n%s", err, output)
		}
	})
	if compiled.err != nil {
		t.Fatal(compiled.err)
	}
	return folder + ":" + junit
}

// java returns the command line of a JVM.
func java(t *testing.T, jar string, args ...string) []string {
	t.Helper()
	return slices.Concat([]string{"java", "-cp", classes(t) + ":" + jar}, brief, args)
}

// start runs a command line under oshrun, with further options in flags.
func start(t *testing.T, n int, flags string, line []string) (*testjob.Job, *exec.Cmd) {
	t.Helper()
	cmd := exec.Command(installed(t, "bin/oshrun"), slices.Concat([]string{"-np", strconv.Itoa(n)}, strings.Fields(flags), line)...)
	return testjob.Start(t, cmd), cmd
}

func run(t *testing.T, n int, flags string, line []string) testjob.Result {
	t.Helper()
	job, _ := start(t, n, flags, line)
	return job.Wait()
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }
