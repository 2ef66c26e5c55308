package launch

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/linkage"
	"github.com/farside/farside/internal/launch/hub"
)

// An order is what the launcher tells an agent.
type order struct {
	Plan    plan
	Stamps  []stamp // by part; zero for a program that is not to be copied
	Dir     string
	OneFile bool // the job's stdout and stderr are the same file
}

// A stamp tells whether a path means the same file on another host.
type stamp struct {
	Size, Changed int64
	Owner         uint32
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Uid}
}

func newOrder(p plan, terms hub.Terms, out *output) (o order, err error) {
	if err := p.makePathsAbsolute(); err != nil {
		return o, err
	}
	p.Hosts, p.Route, p.BuildDir, p.Terms, p.Agent.OnTerminal = nil, route{}, "", terms, out.stdout.isTerminal
	p.Screen = screen{}
	o = order{Plan: p, Stamps: make([]stamp, len(p.Parts)), OneFile: out.stdout == out.stderr}
	for i, part := range p.Parts {
		if info, err := os.Stat(part.Program.Path); err == nil && linkage.IsGo(part.Program.Path) {
			o.Stamps[i] = stampOf(info)
		}
	}
	o.Dir, err = os.Getwd()
	return o, err
}

// send gives the agent its order, and the programs that it asks for.
func (o order) send(setup io.ReadWriter) error {
	if err := gob.NewEncoder(setup).Encode(o); err != nil {
		return err
	}
	var wanted []int
	if err := gob.NewDecoder(setup).Decode(&wanted); err != nil {
		return err
	}
	for _, i := range wanted {
		file, err := os.Open(o.Plan.Parts[i].Program.Path)
		if err != nil {
			return err
		}
		_, err = io.CopyN(setup, file, o.Stamps[i].Size)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// enterDir stays in the login's folder if the host lacks the launcher's, unless the user has named that.
func (o *order) enterDir() error {
	err := os.Chdir(o.Dir)
	if err == nil {
		return os.Setenv("PWD", o.Dir)
	}
	if o.Plan.Dir != "" {
		return failf(StatusUsage, "cannot work in %q: %w", o.Dir, errors.Unwrap(err))
	}
	return nil
}

// obtainPrograms asks for the Go programs that this host lacks. Any other may need files that only its user knows of.
func (o *order) obtainPrograms(from io.Reader, to io.Writer) error {
	wanted := []int{}
	for i := range o.Plan.Parts {
		prog := &o.Plan.Parts[i].Program
		info, err := os.Stat(prog.Path)
		if o.Stamps[i] != (stamp{}) && (err != nil || stampOf(info) != o.Stamps[i] || unix.Access(prog.Path, unix.X_OK) != nil) {
			wanted = append(wanted, i)
		} else if err != nil {
			path, lookErr := exec.LookPath(prog.Name)
			if lookErr != nil || strings.Contains(prog.Name, "/") {
				return failf(StatusNotFound, "cannot run %q: only Go programs are copied, and %s is missing", prog.Name, prog.Path)
			}
			prog.Path = path
		}
	}
	if err := gob.NewEncoder(to).Encode(wanted); err != nil {
		return err
	}
	for _, i := range wanted {
		prog := &o.Plan.Parts[i].Program
		prog.Path = filepath.Join(o.Plan.BuildDir, strconv.Itoa(i), filepath.Base(prog.Path))
		if err := receiveProgram(prog.Path, from, o.Stamps[i].Size); err != nil {
			return fmt.Errorf("cannot copy %q: %w", prog.Name, err)
		}
	}
	return nil
}

func receiveProgram(path string, from io.Reader, size int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, from, size)
	return errors.Join(err, file.Close())
}
