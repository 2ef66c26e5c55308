package cores

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testsource"
)

const model = testsource.Module + "tests/cores/coherence"

// instrumented are the packages whose plain loads and stores the compiler reports.
var instrumented = []string{"internal/base/atom", "internal/base/mem", "internal/host/...", "internal/core/...", "dist/internal/engine", "tests/cores/program"}

// A hook is a statement that is put first in a function.
type hook struct{ folder, function, statement string }

const sleep = "if coherence.Sleep(coherence.Address(word), func() bool { return word.Load() == seen }) { return }"

// hooks cover the kernel, and the accesses that assembly makes.
var hooks = []hook{
	{"internal/base/sys", "Now", "if t, ok := coherence.Now(); ok { return t }"},
	{"internal/base/sys", "Yield", "if coherence.Yield() { return }"},
	{"internal/base/sys", "Sleep", sleep},
	{"internal/base/sys", "Doze", sleep},
	{"internal/base/sys", "Wake", "if coherence.Wake(coherence.Address(word)) { return }"},
	{"internal/base/mem", "Copy", "coherence.Copies(dst, src)"},
	{"internal/core/coll", "(f folder) apply", "coherence.Copies(dst, a); coherence.Copies(dst, b)"},
}

// reportingCopy hides the built-in function in package coll.
const reportingCopy = `package coll

import "` + testsource.Module + `internal/base/mem"

func copy[S []byte | string](dst []byte, src S) int {
	mem.Copy(dst, []byte(src))
	return min(len(dst), len(src))
}
`

var packageClause = regexp.MustCompile(`(?m)^package \w+$`)

// rewrite returns a source file as the model needs it, and counts the hooks that it places.
func rewrite(folder, text string, placed map[hook]int) string {
	text = strings.Replace(text, `"sync/atomic"`, `"`+model+`/atomic"`, 1)
	unhooked := text
	for _, h := range hooks {
		start := regexp.MustCompile(`(?m)^func ` + regexp.QuoteMeta(h.function) + `\([^{]*\{`)
		if h.folder == folder && start.MatchString(text) {
			text = start.ReplaceAllString(text, "$0 "+h.statement+";")
			placed[h]++
		}
	}
	if text == unhooked {
		return text
	}
	return packageClause.ReplaceAllString(text, `$0; import "`+model+`"`)
}

// build returns the program. It leaves the checkout as it is, and hands the go command an overlay.
func build(t *testing.T) string {
	scratch, overlay, placed := t.TempDir(), map[string]string{}, map[hook]int{}
	replace := func(name, text string) {
		overlay[filepath.Join(testjob.Checkout(), name)] = testjob.WriteFile(filepath.Join(scratch, name), text)
	}
	for _, name := range testsource.Files(t) {
		text := string(must.Get(os.ReadFile(filepath.Join(testjob.Checkout(), name))))
		if rewritten := rewrite(filepath.Dir(name), text, placed); rewritten != text && !strings.HasPrefix(name, "tests/") {
			replace(name, rewritten)
		}
	}
	replace("internal/core/coll/reporting_copy.go", reportingCopy)
	for _, h := range hooks {
		if placed[h] != 1 {
			t.Fatalf("%s has %d functions %s", h.folder, placed[h], h.function)
		}
	}
	program := filepath.Join(scratch, "program")
	list := testjob.WriteFile(filepath.Join(scratch, "overlay.json"), string(must.Get(json.Marshal(map[string]any{"Replace": overlay}))))
	line := []string{"go", "build", "-race=false", "-overlay", list, "-o", program}
	for _, pattern := range instrumented {
		line = append(line, fmt.Sprintf("-gcflags=%s%s=-race -d=checkptr=0", testsource.Module, pattern))
	}
	testjob.Do(t, append(line, "./program")...)
	return program
}

func buildLibrary(t *testing.T) string {
	library, sources := filepath.Join(t.TempDir(), "library.so"), filepath.Join(testjob.Checkout(), "capi/src")
	for _, folder := range []string{sources + "/base", sources + "/calls", sources + "/teams", "testdata", "program"} {
		must.Get(os.ReadDir(folder)) // so that go test does not reuse a result once a file there changes
	}
	object := library + ".o"
	testjob.Do(t, "cc", "-c", "-O1", "-fPIC", "-fsanitize=thread", "-I"+sources+"/../include", "-iquote", sources, "-o", object, "testdata/library.c")
	testjob.Do(t, "cc", "-shared", "-fPIC", "-Wl,-z,lazy", "-o", library, object, "testdata/hooks.c")
	return library
}
