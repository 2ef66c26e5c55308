package core

import (
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/farside/farside/internal/job"
)

// Exit statuses, as a Go program has them.
const (
	statusError = 1
	statusPanic = 2
)

// Guard runs a Go program's part as this PE, and finalizes. If body returns an
// error, panics or stops its goroutine, the job ends with a message that says so.
func (pe *PE) Guard(body func() error) {
	finished := false
	defer func() {
		switch cause := recover().(type) {
		case nil:
			if !finished {
				pe.End(statusError, fmt.Sprintf("shmem: PE %d: its goroutine was stopped", pe.Rank()))
			}
		case *job.Fault:
			pe.End(statusError, cause.Error()+userLine())
		default:
			pe.End(statusPanic, fmt.Sprintf("shmem: PE %d: panic: %v%s\n\n%s", pe.Rank(), cause, userLine(), panicStack()))
		}
	}()
	if err := body(); err != nil {
		message := err.Error()
		if !strings.HasPrefix(message, "shmem: ") {
			message = fmt.Sprintf("shmem: PE %d: %s", pe.Rank(), message)
		}
		pe.End(statusError, message)
	}
	for pe.Initialized() {
		pe.Finalize("Finalize")
	}
	finished = true
}

func userLine() string {
	if line := CallerLine(); line != "" {
		return " (" + line + ")"
	}
	return ""
}

// CallerLine names the innermost line on the stack that is neither Farside's nor Go's runtime.
func CallerLine() string {
	const module = "github.com/farside/farside/"
	// A closure inlined into the user's code is named after that code, so only its file tells.
	_, thisFile, _, _ := runtime.Caller(0)
	root := filepath.Join(thisFile, "../../..")
	public := []string{root + "/shmem", root + "/upc", root + "/access"}
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		ours := strings.HasPrefix(f.Function, module+"internal/") ||
			slices.Contains(public, filepath.Dir(f.File)) && !strings.HasSuffix(f.File, "_test.go")
		if !ours && !strings.HasPrefix(f.Function, "runtime.") {
			return fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)
		}
	}
	return ""
}

// panicStack returns the stack of a panicking goroutine, without the frames that handle the panic.
func panicStack() string {
	stack := strings.TrimSpace(string(debug.Stack()))
	return stack[strings.Index(stack, "\npanic(")+1:]
}
