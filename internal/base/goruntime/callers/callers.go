// Package callers finds the line of the user's program that made a call, and the goroutine that it runs on.
package callers

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A Stack is where a goroutine was, innermost call first. It is cheap to take, and is put into words only if needed.
type Stack []uintptr

// Here returns the caller's stack.
func Here() Stack {
	stack := make(Stack, 64)
	return stack[:runtime.Callers(2, stack)]
}

// Line names the innermost line that is neither Farside's nor Go's runtime, as in "main.go:31". It is empty if there is none.
func (s Stack) Line() string { return strings.Join(s.Lines(1), "") }

// Lines is Line, and then the like of its callers, up to so many in all.
func (s Stack) Lines(most int) (lines []string) {
	// A closure inlined into the user's code is named after that code, so only its file tells.
	_, thisFile, _, _ := runtime.Caller(0)
	root := filepath.Join(thisFile, "../../../../..")
	public := []string{root + "/shmem", root + "/upc", root + "/access", root + "/dist", root + "/halo"}
	frames := runtime.CallersFrames(s)
	for more := len(s) > 0; more && len(lines) < most; {
		var f runtime.Frame
		f, more = frames.Next()
		ours := strings.HasPrefix(f.File, root+"/internal/") || strings.HasPrefix(f.File, root+"/dist/internal/") ||
			slices.Contains(public, filepath.Dir(f.File)) && !strings.HasSuffix(f.File, "_test.go")
		isOnce := strings.HasSuffix(f.File, "sync/once.go") || strings.HasSuffix(f.File, "sync/oncefunc.go")
		if !ours && !isOnce && !strings.HasPrefix(f.Function, "runtime.") {
			lines = append(lines, filepath.Base(f.File)+":"+strconv.Itoa(f.Line))
		}
	}
	return lines
}

// Cite returns a message with Line after it.
func (s Stack) Cite(message string) string {
	if line := s.Line(); line != "" {
		return message + " (" + line + ")"
	}
	return message
}
