package testjob

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
)

// SetFlags gives the test's flags other defaults, each as name=value. Call it from TestMain.
func SetFlags(defaults ...string) {
	for _, setting := range defaults {
		name, value, _ := strings.Cut(setting, "=")
		must.Do(flag.Set(name, value))
	}
}

// Parallel runs a subtest side by side with the other parallel tests.
func Parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

// Do runs a tool, such as a compiler, which must succeed. It returns all that the tool printed.
func Do(t testing.TB, line ...string) string {
	t.Helper()
	output, err := exec.Command(line[0], line[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", line, err, output)
	}
	return string(output)
}

// WriteFile writes a file and the folders above it, and returns its path.
func WriteFile(path, text string) string {
	must.Do(os.MkdirAll(filepath.Dir(path), 0o755))
	must.Do(os.WriteFile(path, []byte(text), 0o644))
	return path
}

// SortedLines returns the lines of text in order, without their newlines.
func SortedLines(text string) []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n"))
}
