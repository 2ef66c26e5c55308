package site

import (
	"path/filepath"
	"strings"

	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/symbols"
)

// mostLines bounds a stack, in which inlined functions have lines of their own.
const mostLines = 2 * MostFrames

// A Resolver turns the addresses that PEs have stored into lines. One process does that for a whole host, as it takes time.
type Resolver struct {
	job   *job.Job
	files map[string]*symbols.File
}

// NewResolver returns a resolver for the sites of a job.
func NewResolver(j *job.Job) *Resolver { return &Resolver{j, map[string]*symbols.File{}} }

// Resolve returns a site with its lines.
func (r *Resolver) Resolve(id ID) (Site, error) {
	s, err := Load(r.job, id)
	stored := s.Stack
	s.Stack = nil
	for _, f := range stored {
		for _, line := range r.linesOf(f) {
			if !isLibrary(line) && len(s.Stack) < mostLines {
				s.Stack = append(s.Stack, line)
			}
			if f.Module != "" && line.Function == "main" {
				return s, err
			}
		}
	}
	return s, err
}

func (r *Resolver) linesOf(f Frame) (lines []Frame) {
	if f.Module == "" || isLibrary(f) {
		return []Frame{f}
	}
	if r.files[f.Module] == nil {
		r.files[f.Module] = symbols.Open(f.Module)
	}
	file := r.files[f.Module]
	for _, line := range file.Lines(f.Address) {
		lines = append(lines, Frame{Function: line.Function, File: filepath.Clean(line.Path), Line: line.Number})
	}
	if lines == nil {
		f.Function = file.FunctionAt(f.Address)
		return []Frame{f}
	}
	return lines
}

// isLibrary is true of Farside's own code, and of that which starts a process or a thread.
func isLibrary(f Frame) bool {
	module := filepath.Base(f.Module)
	return symbols.IsOwnHeader(f.File) || strings.HasPrefix(module, "libc.so") || strings.HasPrefix(module, "libfarside")
}
