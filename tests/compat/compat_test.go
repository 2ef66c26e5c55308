// Package compat checks that programs written for the last release still build and link. The files in testdata
// describe that release; at the next, `go test ./tests/compat -release` rewrites them.
package compat

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/farside/farside/internal/tools/gen"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testsource"
)

var release = flag.Bool("release", false, "make the present interfaces the baseline")

// baseline returns what a file of testdata holds. With -release, that is the present.
func baseline(name string, present []byte) []byte {
	path := filepath.Join("testdata", name+".gz")
	if *release {
		var packed bytes.Buffer
		packer := must.Get(gzip.NewWriterLevel(&packed, gzip.BestCompression))
		must.Get(packer.Write(present))
		must.Do(packer.Close())
		must.Do(os.WriteFile(path, packed.Bytes(), 0o644))
	}
	return must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(must.Get(os.ReadFile(path)))))))
}

var notForImport = regexp.MustCompile(`^(bench|examples|tests)/|(^|/)internal/`)

func publicPackages(t *testing.T) (public []*types.Package) {
	var patterns []string
	for _, pkg := range testsource.Load(t, packages.NeedName, "./...") {
		if pkg.Name != "main" && !notForImport.MatchString(strings.TrimPrefix(pkg.PkgPath+"/", testsource.Module)) {
			patterns = append(patterns, pkg.PkgPath)
		}
	}
	for _, pkg := range testsource.Load(t, packages.NeedName|packages.NeedTypes, patterns...) {
		public = append(public, pkg.Types)
	}
	return public
}

func TestGoAPIKeepsWhatTheReleaseHad(t *testing.T) {
	present := publicPackages(t)
	var bundle bytes.Buffer
	must.Do(gcexportdata.WriteBundle(&bundle, token.NewFileSet(), present)) // with no files, so with no paths
	released := must.Get(gcexportdata.ReadBundle(bytes.NewReader(baseline("go-api", bundle.Bytes())), token.NewFileSet(), map[string]*types.Package{}))
	for _, old := range released {
		i := slices.IndexFunc(present, func(pkg *types.Package) bool { return pkg.Path() == old.Path() })
		if i < 0 {
			t.Errorf("%s: removed", old.Path())
			continue
		}
		for _, change := range apidiff.Changes(old, present[i]).Changes {
			if !change.Compatible {
				t.Errorf("%s: %s", old.Name(), change.Message)
			}
		}
		for _, name := range old.Scope().Names() {
			if now := present[i].Scope().Lookup(name); now != nil && now.Exported() {
				checkConstraints(t, old.Scope().Lookup(name), now)
			}
		}
	}
}

// checkConstraints checks that a generic function or type takes all the types that it took, which apidiff does not.
func checkConstraints(t *testing.T, old, now types.Object) {
	type generic interface{ TypeParams() *types.TypeParamList }
	was, wasGeneric := old.Type().(generic)
	is, isGeneric := now.Type().(generic)
	if !wasGeneric || !isGeneric {
		return
	}
	name := old.Pkg().Name() + ": " + old.Name()
	if was.TypeParams().Len() != is.TypeParams().Len() {
		t.Errorf("%s: changed from %d type parameters to %d", name, was.TypeParams().Len(), is.TypeParams().Len())
		return
	}
	for i := range was.TypeParams().Len() {
		took, takes := was.TypeParams().At(i), is.TypeParams().At(i)
		// Named types of two builds are never identical, so a constraint that has any can only be compared as text.
		set := takes.Constraint().Underlying().(*types.Interface)
		if !types.Implements(took, set) && set.String() != took.Constraint().Underlying().String() {
			t.Errorf("%s: %s no longer takes every type of %s", name, takes, took.Constraint())
		}
	}
}

// prototypes returns the type of each function that the installed headers declare, as gcc spells it.
func prototypes(t *testing.T) map[string]string {
	include, listing := filepath.Join(testjob.Prefix(t), "include"), filepath.Join(t.TempDir(), "prototypes")
	line := []string{"gcc", "-fsyntax-only", "-aux-info", listing, "-I", include, "-xc", os.DevNull}
	for _, header := range must.Get(filepath.Glob(include + "/*.h")) {
		line = append(line, "-include", header)
	}
	testjob.Do(t, line...)
	declared := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)\*/ extern (.*?)(\w+) (\(.*\));$`).FindAllStringSubmatch(string(must.Get(os.ReadFile(listing))), -1) {
		declared[match[2]] = match[1] + match[3]
	}
	return declared
}

// cExports describes each dynamic symbol of the installed library.
func cExports(t *testing.T) map[string]string {
	library := must.Get(elf.Open(filepath.Join(testjob.Prefix(t), "lib", "libfarside.so")))
	defer library.Close()
	declared, exports := prototypes(t), map[string]string{}
	for _, symbol := range must.Get(library.DynamicSymbols()) {
		switch kind := elf.ST_TYPE(symbol.Info); {
		case symbol.Section == elf.SHN_UNDEF || symbol.Name == "":
		case symbol.Name == gen.BindingName: // only for the Java library of the same build
		case declared[symbol.Name] != "":
			exports[symbol.Name] = declared[symbol.Name]
		case kind == elf.STT_FUNC:
			exports[symbol.Name] = "a function in no header"
		default:
			exports[symbol.Name] = fmt.Sprintf("%v of %d bytes", kind, symbol.Size)
		}
	}
	return exports
}

func TestCLibraryKeepsWhatTheReleaseHad(t *testing.T) {
	testjob.Need(t, "gcc")
	present := cExports(t)
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(present)) {
		listing = fmt.Appendf(listing, "%s: %s\n", name, present[name])
	}
	for line := range strings.Lines(string(baseline("c-exports", listing))) {
		name, old, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if now, exists := present[name]; !exists {
			t.Errorf("%s: removed", name)
		} else if now != old {
			t.Errorf("%s: changed from %s to %s", name, old, now)
		}
	}
}
