package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

var snippetPattern = regexp.MustCompile("(?s)```go\n(.*?)```\n(?:\n```\n\\$ farside run -n (\\d+) \\.\n(.*?)```)?")

func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	snippets := snippetPattern.FindAllStringSubmatch(string(page), -1)
	preamble, _, _ := strings.Cut(snippets[0][1], "func run(")
	for i, snippet := range snippets {
		testjob.Parallel(t, fmt.Sprint(i), func(t *testing.T) {
			source, want := snippet[1], snippet[3]
			if !strings.HasPrefix(source, "package ") {
				source = preamble + source
			}
			n, err := strconv.Atoi(snippet[2])
			if err != nil { // no job is shown
				testjob.Do(t, "go", "test", "-vet=off", "-ldflags=-s", testjob.Source("main_test.go", source))
				return
			}
			binary := filepath.Join(t.TempDir(), "main")
			testjob.Do(t, "go", "run", "-exec", "install -t '"+filepath.Dir(binary)+"'", testjob.Source("main.go", source))
			if r := testjob.Run(t, n, binary); r.Stdout+r.Stderr != want {
				t.Errorf("want %q, got %v", want, r)
			}
		})
	}
}
