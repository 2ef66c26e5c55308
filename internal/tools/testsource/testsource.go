// Package testsource gives the module's own Go code to the tests that guard it.
package testsource

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/farside/farside/internal/tools/testjob"
)

// Module starts the import path of every package.
const Module = "github.com/farside/farside/"

// Files returns the paths of all Go files but tests, from the top of the checkout, whatever their build constraints.
func Files(t testing.TB) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(testjob.Checkout()), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (path == "build" || entry.Name() == "testdata" || path != "." && strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case filepath.Ext(path) == ".go" && !strings.HasSuffix(path, "_test.go"):
			files = append(files, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Load loads the packages that match the patterns.
func Load(t testing.TB, mode packages.LoadMode, patterns ...string) []*packages.Package {
	t.Helper()
	// The go command reuses a test's result until a file changes that the test itself has looked at.
	for _, file := range Files(t) {
		_, _ = os.Stat(filepath.Join(testjob.Checkout(), file))
	}
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: testjob.Checkout()}, patterns...)
	if err != nil {
		t.Fatal(err)
	}
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not compile")
	}
	return loaded
}
