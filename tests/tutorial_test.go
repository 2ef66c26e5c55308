package tests

import (
	"fmt"
	"os"
	"os/exec"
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
				goOn(t, "main_test.go", source, "test", "-vet=off")
				return
			}
			binary := filepath.Join(t.TempDir(), "snippet")
			goOn(t, "main.go", source, "build", "-o", binary)
			if r := testjob.Run(t, n, binary); r.Stdout+r.Stderr != want {
				t.Errorf("want %q, got %v", want, r)
			}
		})
	}
}

// goOn runs the go command on one file, which may import this module.
func goOn(t *testing.T, name, source string, args ...string) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("go", append(args, "-ldflags=-s", path)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
