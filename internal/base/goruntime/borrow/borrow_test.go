package borrow

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

//go:noinline
func borrowAtDepth(depth int) bool {
	if depth > 0 {
		return borrowAtDepth(depth - 1)
	}
	var own [1]byte
	return &Hide(own[:])[0] == &own[0]
}

// At some depth the stack has to grow, and so move, within Hide. Under -race it makes calls.
func TestHideSurvivesAGrowingStack(t *testing.T) {
	for depth := range 1000 {
		var fresh sync.WaitGroup
		fresh.Go(func() {
			if !borrowAtDepth(depth) {
				t.Errorf("at depth %d, the result points into the old stack", depth)
			}
		})
		fresh.Wait()
	}
}

// callees matches the functions that are called with hidden slices: the methods of
// core.Transport and coll.Messenger, and each folds.Func that is written in Go.
var callees = regexp.MustCompile(`^func \(.*\) (Put|PutSignal|PutStrided|Get|GetStrided|Atomic|QuietOn|Send|Receive)\(\w+ string, |^\s*(func \w+|return func)\(dst, a, b \[\]byte\) \{`)

var sliceNames = regexp.MustCompile(`((?:\w+, )*\w+) \[\](?:byte|int)\b`)

func TestNoCalleeLetsAHiddenSliceEscape(t *testing.T) {
	build := exec.Command("go", "build", "-gcflags=-m", "./core/...", "./transport/...", "./base/folds")
	build.Dir = "../../.."
	output, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// What a slice holds may leak, as it holds no pointers.
	leaks := regexp.MustCompile(`(?m)^(\S+:\d+):\d+: (?:leaking param|moved to heap): (\w+)`).FindAllStringSubmatch(string(output), -1)
	checked := 0
	for _, pattern := range []string{"core/*.go", "core/*/*.go", "transport/*/*.go", "base/folds/*.go"} {
		files, _ := fs.Glob(os.DirFS(build.Dir), pattern) // the pattern is valid
		for _, file := range files {
			text, err := os.ReadFile(filepath.Join(build.Dir, file))
			if err != nil {
				t.Fatal(err)
			}
			for i, line := range strings.Split(string(text), "\n") {
				names := sliceNames.FindStringSubmatch(line)
				if names == nil || !callees.MatchString(line) || strings.HasSuffix(file, "_test.go") {
					continue
				}
				checked++
				for _, leak := range leaks {
					if strings.HasSuffix(leak[1], fmt.Sprint(file, ":", i+1)) && slices.Contains(strings.Split(names[1], ", "), leak[2]) {
						t.Errorf("%s: %s escapes, and may lie on a stack", leak[1], leak[2])
					}
				}
			}
		}
	}
	if checked < 30 || len(leaks) == 0 {
		t.Errorf("found only %d callees and %d leaks of any kind, so the patterns are out of date", checked, len(leaks))
	}
}
