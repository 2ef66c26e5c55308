package tally

import (
	"cmp"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/scribe"
)

// A Writer is the scribe of a profile.
type Writer struct {
	*reader
	loop    scribe.Loop
	path    string
	deliver func(*profile.Profile) error
}

// Tool starts a writer for another launcher.
var Tool = scribe.Tool{Kind: scribe.Profile, Variable: env.ProfileVariable, Start: func(j *job.Job, path string, r scribe.Role) (func() error, error) {
	w, err := startFile(j, path, r)
	return w.Finish, err
}}

// Start has the PEs of a job, which have not attached yet, profiled to a file.
func Start(j *job.Job, path string) (*Writer, error) { return startFile(j, path, scribe.InLauncher) }

// StartPart is Start for one host of a job whose profile is gathered elsewhere. Each that it sends replaces the last.
func StartPart(j *job.Job, path string, send func(*profile.Profile)) (*Writer, error) {
	return start(j, path, scribe.InLauncher, func(p *profile.Profile) error {
		send(p)
		return nil
	})
}

func startFile(j *job.Job, path string, r scribe.Role) (*Writer, error) {
	file, err := createFile(path, j.Size())
	if err != nil {
		return nil, err
	}
	return start(j, path, r, file.replace)
}

func start(j *job.Job, path string, r scribe.Role, deliver func(*profile.Profile) error) (*Writer, error) {
	reader, err := newReader(j)
	if err != nil {
		return nil, scribe.Profile.CannotWrite(path, err)
	}
	w := &Writer{reader: reader, path: path, deliver: deliver}
	w.loop.Start(j, reader.desk, r, w)
	return w, nil
}

// Collect implements scribe.Output. PEs never wait for it.
func (*Writer) Collect() {}

// Update implements scribe.Output.
func (w *Writer) Update() time.Duration {
	began := time.Now()
	_ = w.write(false) // the last write may yet succeed, and says so if not
	return pauseAfter(began)
}

// pauseAfter keeps the updates of a large profile from taking much of a core.
func pauseAfter(began time.Time) time.Duration {
	return min(max(50*time.Since(began), 500*time.Millisecond), 10*time.Second)
}

// Flush implements scribe.Output.
func (w *Writer) Flush(isOver bool) error {
	isComplete := isOver || w.haveAllFinalized()
	err := w.write(isComplete)
	if !isComplete {
		return nil
	}
	return err
}

// Finish completes the file, once the PEs are gone. An error says what is missing from it.
func (w *Writer) Finish() error {
	w.loop.Stop()
	return w.write(true)
}

func (w *Writer) write(isComplete bool) error {
	err := w.deliver(w.read(isComplete))
	return scribe.Profile.Incomplete(w.path, cmp.Or(err, w.failure, w.desk.Shortfall()))
}
