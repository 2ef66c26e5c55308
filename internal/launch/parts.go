package launch

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Part is one program of a job that has several. The parts take the ranks in order.
type Part struct {
	Program string
	Args    []string
	PEs     int
	Env     []string // follows the job's
	Dir     string   // where its PEs work, and a relative Program is found; empty for the launcher's
}

// A part is a checked Part.
type part struct {
	Program   program
	Args, Env []string
	PEs       int    // zero if it is the only part
	Dir       string // absolute, or empty
}

func findParts(cfg Config) (parts []part, err error) {
	if len(cfg.Parts) == 0 {
		cfg.Parts = []Part{{Program: cfg.Program, Args: cfg.Args}}
	}
	parts = make([]part, len(cfg.Parts))
	for i, given := range cfg.Parts {
		if parts[i], err = given.find(); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (given Part) find() (p part, err error) {
	p = part{Args: given.Args, Env: given.Env, PEs: given.PEs}
	if given.Dir == "" {
		p.Program, err = findProgram(given.Program)
		return p, err
	}
	if p.Dir, err = filepath.Abs(given.Dir); err != nil {
		return p, err
	}
	if err := unix.Access(p.Dir+"/.", unix.X_OK); err != nil {
		return p, failf(StatusUsage, "cannot work in %q: %w", given.Dir, err)
	}
	p.Env = append([]string{"PWD=" + p.Dir}, p.Env...)
	p.Program, err = findProgram(pathFrom(p.Dir, given.Program))
	p.Program.Name = given.Program
	return p, err
}

// pathFrom returns where a process that works in dir finds a program.
func pathFrom(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	if !strings.Contains(name, "/") && !isGoFile(name) {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return dir + "/" + name
}

// partOf returns the part that a PE runs.
func (p *plan) partOf(rank int) part {
	i := 0
	for ; i < len(p.Parts)-1 && rank >= p.Parts[i].PEs; i++ {
		rank -= p.Parts[i].PEs
	}
	return p.Parts[i]
}

// makePathsAbsolute readies the programs for a process that may work elsewhere.
func (p *plan) makePathsAbsolute() (err error) {
	for i := 0; i < len(p.Parts) && err == nil; i++ {
		p.Parts[i].Program.Path, err = filepath.Abs(p.Parts[i].Program.Path)
	}
	return err
}

// buildParts replaces sources with binaries. Its status is as for build.
func (p *plan) buildParts(in *inbox) (status int) {
	dir := p.BuildDir
	for i := range p.Parts {
		if prog := &p.Parts[i].Program; prog.IsSource {
			if *prog, status = build(*prog, dir, in); status != 0 {
				return status
			}
			dir = filepath.Join(p.BuildDir, "."+strconv.Itoa(i)) // two programs may have one name
		}
	}
	return 0
}
