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
	for _, f := range s.Frames(most) {
		lines = append(lines, filepath.Base(f.File)+":"+strconv.Itoa(f.Line))
	}
	return lines
}

// Frames returns those of Lines.
func (s Stack) Frames(most int) (found []runtime.Frame) {
	frames := runtime.CallersFrames(s)
	for more := len(s) > 0; more && len(found) < most; {
		var f runtime.Frame
		f, more = frames.Next()
		isOnce := strings.HasSuffix(f.File, "sync/once.go") || strings.HasSuffix(f.File, "sync/oncefunc.go")
		if !IsOurs(f.File) && !isOnce && !strings.HasPrefix(f.Function, "runtime.") {
			found = append(found, f)
		}
	}
	return found
}

// root is the folder of Farside's source, as stack traces have it, with a slash.
var root = func() string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(thisFile, "../../../../..") + "/"
}()

var publicFolders = []string{"shmem/", "upc/", "access/", "dist/", "halo/"}

// IsOurs reports whether a source file is Farside's. It allocates nothing.
// A closure inlined into the user's code is named after that code, so only its file tells.
func IsOurs(file string) bool {
	file, isBelow := strings.CutPrefix(file, root)
	folder, _ := filepath.Split(file)
	return isBelow && (strings.HasPrefix(file, "internal/") || strings.HasPrefix(file, "dist/internal/") ||
		slices.Contains(publicFolders, folder) && !strings.HasSuffix(file, "_test.go"))
}

// Cite returns a message with Line after it.
func (s Stack) Cite(message string) string {
	if line := s.Line(); line != "" {
		return message + " (" + line + ")"
	}
	return message
}
