// Package report sums up the traces or the profiles of a job, in memory that does not
// grow with the number of events, and shows them as text, as a page or in pprof's format.
package report

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/farside/farside/internal/observe/profile"
)

var errOtherKind = errors.New("neither a trace nor a profile")

// profileMark is near the start of a profile, even after a tool has indented it or sorted its keys.
var profileMark = regexp.MustCompile(`"farside_profile"\s*:`)

// An Input is the files of one job, which are all traces or all profiles. The zero Input has none.
type Input struct {
	traces   *traces
	profiles *profile.Sum
}

// Add reads one more host's file. After an error the input is of no use.
func (in *Input) Add(r io.Reader) error {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(256)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return errors.New("it is compressed with gzip; unpack it, or if it is in pprof's format, use go tool pprof")
	case profileMark.Match(start):
		return in.addProfile(buffered)
	}
	if in.traces == nil {
		in.traces = newTraces()
	}
	if err := in.traces.read(buffered); err != nil || in.profiles == nil {
		return err
	}
	return errors.New("it is a trace, and the files before it are profiles")
}

func (in *Input) addProfile(r io.Reader) error {
	if in.traces != nil {
		return errors.New("it is a profile, and the files before it are traces")
	}
	p, err := profile.Read(r)
	if err != nil {
		return err
	}
	if in.profiles == nil {
		in.profiles = profile.NewSum(p.Size)
	}
	return in.profiles.Add(p)
}

// Summary sums up the files. None may be added afterwards.
func (in *Input) Summary() *Summary {
	switch {
	case in.profiles != nil:
		return summaryOf(in.profiles.Profile())
	case in.traces != nil:
		in.traces.sites = in.traces.sumSites()
		return in.traces.Summary
	}
	return newSummary()
}
