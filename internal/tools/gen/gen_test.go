package gen_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/gen"
)

const repository = "../../.."

func TestCommittedFilesAreCurrent(t *testing.T) {
	lines := 0
	for path, want := range gen.Committed() {
		got, err := os.ReadFile(filepath.Join(repository, path))
		if err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v): run go generate ./internal/tools/gen/...", path, err)
		}
		lines += strings.Count(want, "\n")
	}
	if lines >= 8000 {
		t.Errorf("%d generated lines are committed: leave more to make", lines)
	}
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	folder, long := t.TempDir(), time.Unix(1e9, 0)
	if err := gen.Write(folder, map[string]string{"a/same": "1", "a/changed": "1", "a/gone": "1"}); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"a/same": "1", "a/changed": "2"}
	if err := errors.Join(os.Chtimes(folder+"/a/same", long, long), gen.Write(folder, files), gen.Prune(folder, files)); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(folder + "/a/same"); err != nil || !info.ModTime().Equal(long) {
		t.Errorf("a file with the right text was written again (%v)", err)
	}
	if text, err := os.ReadFile(folder + "/a/changed"); string(text) != "2" {
		t.Errorf("a changed file holds %q (%v)", text, err)
	}
	if _, err := os.Stat(folder + "/a/gone"); err == nil {
		t.Error("a file that is no longer generated was kept")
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
