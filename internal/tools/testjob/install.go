package testjob

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Prefix returns the folder of an installed Farside, which is made once for all
// tests: bin/oshcc, bin/oshrun and the rest are below it.
func Prefix(t testing.TB) string {
	t.Helper()
	if binaries == "" {
		t.Fatal("testjob: TestMain must call testjob.Main")
	}
	Need(t, "make", "cc")
	prefix, err := installOnce()
	if err != nil {
		t.Fatal(err)
	}
	return prefix
}

// Tool returns the path of an installed command, such as oshcc.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Prefix(t), "bin", name)
}

// Compile builds a program with an installed wrapper, oshcc or oshc++, and returns its path.
// The args are sources and flags. Any warning fails the test.
func Compile(t testing.TB, wrapper string, args ...string) string {
	t.Helper()
	for _, arg := range args {
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			_, _ = os.ReadDir(filepath.Dir(arg)) // for the go command to see the headers beside it change
		}
	}
	program := filepath.Join(t.TempDir(), "program")
	cmd := exec.Command(Tool(t, wrapper), append([]string{"-Wall", "-Wextra", "-Werror", "-o", program}, args...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return program
}

// Need skips the test unless all the tools are on PATH. With CI=true it fails instead.
func Need(t testing.TB, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "true" {
			t.Fatalf("%s is missing", tool)
		} else if err != nil {
			t.Skipf("%s is missing", tool)
		}
	}
}

// Checkout returns the folder that holds the Makefile.
func Checkout() (string, error) {
	module, err := goCommand("env", "GOMOD")
	return filepath.Dir(strings.TrimSpace(module)), err
}

var installOnce = sync.OnceValues(func() (string, error) {
	checkout, err := Checkout()
	if err != nil {
		return "", err
	}
	if err := noteSources(checkout); err != nil {
		return "", err
	}
	prefix := filepath.Join(binaries, "prefix")
	cmd := exec.Command("make", "-C", checkout, "install", "PREFIX="+prefix, "DESTDIR=")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return prefix, nil
})

// noteSources looks at all that make reads, since the go command reuses a test's
// result until something that the test itself looked at changes.
func noteSources(checkout string) error {
	for _, source := range []string{"Makefile", "go.mod", "capi", "cmd", "internal", "java", "probes", "shmem", "upc"} {
		// Listing a folder records the size and time of each file in it.
		err := filepath.WalkDir(filepath.Join(checkout, source), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}
