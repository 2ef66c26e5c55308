// Package testjob runs jobs of real processes from a test.
//
//	func TestMain(m *testing.M) { testjob.Main(m) }
//
//	func TestAnswer(t *testing.T) {
//		got := testjob.Run(t, 4, testjob.Build(t, "."), "argument").Output(t)
//		...
//	}
package testjob

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const launcherPackage = "github.com/farside/farside/cmd/farside"

var (
	binaries string   // the folder that Main owns
	builds   sync.Map // from package to func() (string, error)
)

// Parallelism is a flag for SetFlags. Many jobs only sleep, and must not keep the others from the cores.
const Parallelism = "test.parallel=16"

// Main runs the tests, and then removes what they built. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "testjob"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaries) }()
	if err := os.Chmod(binaries, 0o755); err != nil { // a job may run as another user
		panic(err)
	}
	SetFlags(Parallelism)
	m.Run()
}

// Build returns the binary of a main package, which is compiled once for all tests.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	if binaries == "" {
		t.Fatal("testjob: TestMain must call testjob.Main")
	}
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	binary, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Launcher returns the path of the farside command. Unlike the installed one, it needs only Go.
func Launcher(t testing.TB) string {
	t.Helper()
	return Build(t, launcherPackage)
}

func build(pkg string) (binary string, err error) {
	listing, err := goCommand("list", "-deps", "-f", "{{if not .Standard}}{{.Dir}}{{end}}", pkg)
	if err != nil {
		return "", err
	}
	var source string // pkg itself comes last
	for line := range strings.Lines(listing) {
		// The go command reuses a test's result until something that the test read changes.
		source = strings.TrimSuffix(line, "\n")
		if _, err := os.ReadDir(source); err != nil {
			return "", err
		}
	}
	// Unlike go build, go run keeps what it links in the build cache.
	_, err = goCommand("run", "-exec", "install -t '"+binaries+"'", pkg)
	return filepath.Join(binaries, filepath.Base(source)), err
}

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &stderr)
	}
	return string(stdout), nil
}
