// Package internal holds no code. Its folders are floors, and docs/architecture.md describes them.
package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/farside/farside/"

// floors runs from the bottom up. The bindings and commands stand on top.
var floors = []string{"base", "host", "core", "transport", "observe", "boot", "launch"}

func floorOf(pkg string) int {
	below, _ := strings.CutPrefix(pkg, module+"internal/")
	folder, _, _ := strings.Cut(below, "/")
	if i := slices.Index(floors, folder); i >= 0 {
		return i
	}
	return len(floors)
}

func TestImportsPointDown(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		for _, imported := range packages[1:] {
			if strings.HasPrefix(imported, module) && floorOf(imported) > floorOf(packages[0]) {
				t.Errorf("%s imports %s, from a higher floor", packages[0], imported)
			}
		}
	}
}
