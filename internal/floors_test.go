// Package internal holds no code. Its folders are floors, and docs/architecture.md describes them.
package internal

import (
	"go/parser"
	"go/token"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testsource"
)

const (
	floorsPage = "docs/architecture.md"
	tools      = "internal/tools"
)

// asides are the folders that are on no floor, and may import anything.
var asides = []string{tools, "bench", "examples", "tests"}

func isWithin(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

// isForTests knows packages such as carriertest by their names.
func isForTests(pkg string) bool {
	return strings.HasSuffix(pkg, "test") || strings.HasPrefix(path.Base(pkg), "test")
}

// documentedFloors returns the folders of each floor, from the bottom up.
func documentedFloors(t *testing.T) (floors [][]string) {
	table := regexp.MustCompile(`(?m)^\| Floor \|.*\n.*\n((?:\|.*\n)+)`).FindSubmatch(must.Get(os.ReadFile("../" + floorsPage)))
	if table == nil {
		t.Fatalf("%s has no table of floors", floorsPage)
	}
	for row := range strings.Lines(string(table[1])) {
		folders := strings.Fields(strings.NewReplacer("`", "", ",", "").Replace(strings.Split(row, "|")[1]))
		for _, folder := range folders {
			if _, err := os.Stat("../" + folder); err != nil {
				t.Errorf("%s has %s on a floor: %v", floorsPage, folder, err)
			}
		}
		floors = slices.Insert(floors, 0, folders)
	}
	return floors
}

// importsOfPackages returns what each package imports from the module in any build, and which packages are commands.
func importsOfPackages(t *testing.T) (imports map[string][]string, isCommand map[string]bool) {
	imports, isCommand = map[string][]string{}, map[string]bool{}
	for _, name := range testsource.Files(t) {
		file := must.Get(parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly))
		pkg := path.Dir(name)
		isCommand[pkg] = file.Name.Name == "main"
		for _, spec := range file.Imports {
			imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, "\"`"), testsource.Module)
			if isOurs && !slices.Contains(imports[pkg], imported) {
				imports[pkg] = append(imports[pkg], imported)
			}
		}
	}
	return imports, isCommand
}

func TestImportsPointDown(t *testing.T) {
	floors := documentedFloors(t)
	floorOf := func(pkg string) int {
		return slices.IndexFunc(floors, func(folders []string) bool { return isWithin(pkg, folders...) })
	}
	imports, isCommand := importsOfPackages(t)
	var check func(pkg, importer string)
	check = func(pkg, importer string) {
		for _, imported := range imports[importer] {
			switch {
			case isForTests(imported) && !isForTests(pkg):
				t.Errorf("%s uses %s, which is for tests", pkg, imported)
			case isCommand[pkg] && isWithin(imported, tools): // as `farside bench` does; the tool then counts as part of the command
				check(pkg, imported)
			case isForTests(pkg) && isWithin(imported, tools):
			case floorOf(imported) < 0:
				t.Errorf("%s uses %s, which is on no floor", pkg, imported)
			case floorOf(imported) > floorOf(pkg):
				t.Errorf("%s uses %s, from a higher floor", pkg, imported)
			}
		}
	}
	for pkg := range isCommand {
		if floorOf(pkg) >= 0 {
			check(pkg, pkg)
		} else if !isWithin(pkg, asides...) {
			t.Errorf("%s is on none of the floors in %s", pkg, floorsPage)
		}
	}
}

func TestDistKnowsTheCoreThroughOnePackage(t *testing.T) {
	imports, _ := importsOfPackages(t)
	for pkg := range imports {
		for _, imported := range imports[pkg] {
			if isWithin(pkg, "dist") && !isForTests(pkg) && isWithin(imported, "internal") && !isWithin(imported, "internal/base", "internal/core/distcore") {
				t.Errorf("%s uses %s; add what it needs to package distcore", pkg, imported)
			}
		}
	}
}
