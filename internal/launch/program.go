package launch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A program is what the PEs run.
type program struct {
	Name     string // as the user gave it
	Path     string
	IsSource bool // Path is an absolute Go package folder or .go file
}

// findProgram looks for a name without a slash on PATH first, then in the
// current directory.
func findProgram(name string) (program, error) {
	isBare := !strings.Contains(name, "/")
	if isBare && !isGoFile(name) {
		if path, err := exec.LookPath(name); err == nil || errors.Is(err, exec.ErrDot) {
			return program{Name: name, Path: path}, nil
		}
	}
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isBare:
		return program{}, failf(StatusNotFound, "cannot run %q: not found on PATH or in the current directory", name)
	case errors.Is(err, fs.ErrNotExist):
		return program{}, failf(StatusNotFound, "cannot run %q: no such file or directory", name)
	case err != nil:
		return program{}, failf(StatusNotExecutable, "cannot run %q: %w", name, errors.Unwrap(err))
	case info.IsDir() && !holdsGoFiles(name):
		return program{}, failf(StatusNotExecutable, "cannot run %q: it is a folder with no Go files", name)
	case info.IsDir() || isGoFile(name):
		path, err := filepath.Abs(name)
		return program{Name: name, Path: path, IsSource: true}, err
	case unix.Access(name, unix.X_OK) != nil:
		return program{}, failf(StatusNotExecutable, "cannot run %q: it is not executable", name)
	}
	return program{Name: name, Path: name}, nil
}

func isGoFile(name string) bool { return strings.HasSuffix(name, ".go") }

func holdsGoFiles(folder string) bool {
	entries, _ := os.ReadDir(folder) // an unreadable folder has none to offer
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isGoFile(e.Name()) })
}

// startError explains why the kernel would not execute the program.
func (p program) startError(err error) error {
	switch {
	case errors.Is(err, unix.ENOENT):
		return failf(StatusNotFound, "cannot run %q: it or its interpreter is missing", p.Name)
	case errors.Is(err, unix.ENOEXEC):
		return failf(StatusNotExecutable, "cannot run %q: it is neither a binary for this machine nor a script that starts with #!", p.Name)
	}
	return failf(StatusNotExecutable, "cannot run %q: %w", p.Name, err)
}
