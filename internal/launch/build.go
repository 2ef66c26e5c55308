package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// build compiles source into dir and returns the binary. If the build fails or
// is interrupted, status is not zero and the user has been told why.
func build(source program, dir string, in *inbox) (binary program, status int) {
	path := filepath.Join(dir, strings.TrimSuffix(filepath.Base(source.Path), ".go"))
	cmd, err := startBuild(source, path)
	if err != nil {
		return program{}, complain(os.Stderr, fmt.Errorf("cannot build %q: %w", source.Name, err))
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = cmd.Wait()
	}()
	abort := func(sig syscall.Signal) (program, int) {
		_ = cmd.Process.Kill() // the compilers under it are swept up later
		<-done
		return program{}, signalStatus(sig)
	}
	for {
		select {
		case <-in.frontGone:
			return abort(syscall.SIGKILL)
		case sig := <-in.direct:
			if isInterrupt(sig.(syscall.Signal)) {
				return abort(sig.(syscall.Signal))
			}
		case sig := <-in.requests:
			if isInterrupt(sig) {
				return abort(sig)
			}
		case <-done:
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
				return program{}, StatusFailure // the go command has said why
			}
			if err != nil {
				return program{}, complain(os.Stderr, fmt.Errorf("cannot build %q: %w", source.Name, err))
			}
			// For any other package the go command writes an archive.
			if info, err := os.Stat(path); err != nil || info.Mode()&0o100 == 0 {
				return program{}, complain(os.Stderr, failf(StatusNotExecutable, "cannot run %q: it is not a main package", source.Name))
			}
			return program{Name: source.Name, Path: path}, 0
		}
	}
}

// startBuild runs the go command in the source's own folder, so that the
// source's module applies, and keeps its temporary files beside the binary.
func startBuild(source program, binary string) (*exec.Cmd, error) {
	folder, target := source.Path, "."
	if !holdsGoFiles(source.Path) {
		folder, target = filepath.Dir(source.Path), source.Path
	}
	dir := filepath.Dir(binary)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", binary, target)
	cmd.Dir = folder
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+dir, "TMPDIR="+dir)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd, cmd.Start()
}
