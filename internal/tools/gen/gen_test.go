package gen_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/farside/farside/internal/tools/gen"
)

const repository = "../../.."

func TestCommittedFilesAreCurrent(t *testing.T) {
	files := gen.Files()
	for path, want := range files {
		got, err := os.ReadFile(filepath.Join(repository, path))
		if err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v): run go generate ./internal/tools/gen/...", path, err)
		}
	}
	committed, _ := filepath.Glob(repository + "/capi/src/*_generated.*") // the pattern is valid
	for _, path := range committed {
		if files["capi/src/"+filepath.Base(path)] == "" {
			t.Errorf("%s is no longer generated", path)
		}
	}
}

func TestTableHasAsManyNamesAsTheStandard(t *testing.T) {
	seen, standard := map[string]bool{}, 0
	for _, f := range gen.Functions() {
		if seen[f.Name] {
			t.Errorf("%s is listed twice", f.Name)
		}
		seen[f.Name] = true
		if f.Standard {
			standard++
		}
	}
	if standard != 1788 {
		t.Errorf("the table has %d standard names, and OpenSHMEM 1.6 has 1788", standard)
	}
}
