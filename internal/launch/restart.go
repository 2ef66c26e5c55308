package launch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/launch/hub"
)

// restartVariable tells the PEs of a job with --restarts how often it has run before.
const restartVariable = "FARSIDE_RESTART"

// repeat runs the job until no restart follows, and returns its status.
func (k *keeper) repeat(runOnce func() hub.Outcome) int {
	for {
		outcome := runOnce()
		if outcome.Restart == 0 {
			return outcome.Status
		}
		k.terms.Restarted = outcome.Restart
	}
}

// longestReplay is how much of a pipe's input is kept for restarts.
const longestReplay = 1 << 30

// An input gives each run of a job the same standard input. A terminal is left as it is.
type input struct {
	rewind func() error // for a file

	// For a pipe, what has been read from it is kept in a nameless file.
	record   *os.File
	recorded atomic.Int64
	reading  sync.Mutex
	hasGap   atomic.Bool
}

// open returns what a run is to read, which the caller closes after the run. It returns nil for standard input itself.
func (in *input) open(mayRestart bool) (*os.File, error) {
	info, err := os.Stdin.Stat()
	switch {
	case !mayRestart || err != nil || info.Mode()&fs.ModeCharDevice != 0:
		return nil, nil
	case in.rewind != nil:
		return nil, in.rewind()
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0:
		start, err := os.Stdin.Seek(0, io.SeekCurrent)
		in.rewind = func() error {
			_, err := os.Stdin.Seek(start, io.SeekStart)
			return err
		}
		return nil, err
	}
	if in.record == nil {
		if in.record, err = os.CreateTemp("", "farside-input-"); err != nil {
			return nil, err
		}
		if err := os.Remove(in.record.Name()); err != nil {
			return nil, err
		}
	}
	r, w, err := os.Pipe()
	if err == nil {
		go in.feed(w)
	}
	return r, err
}

func (in *input) feed(run *os.File) {
	defer run.Close()
	buffer := make([]byte, chunkSize)
	for offset := int64(0); ; {
		n, err := in.readAt(buffer, offset)
		if _, writeErr := run.Write(buffer[:n]); errors.Join(err, writeErr) != nil {
			return
		}
		offset += int64(n)
	}
}

// readAt may wait for the feeder of an earlier run, which records what it gets.
func (in *input) readAt(buffer []byte, offset int64) (int, error) {
	if offset >= in.recorded.Load() {
		in.reading.Lock()
		defer in.reading.Unlock()
	}
	if left := in.recorded.Load() - offset; left > 0 {
		return in.record.ReadAt(buffer[:min(left, int64(len(buffer)))], offset)
	}
	n, err := os.Stdin.Read(buffer)
	if in.hasGap.Load() || offset+int64(n) > longestReplay {
		in.hasGap.Store(true)
	} else if _, err := in.record.WriteAt(buffer[:n], offset); err != nil {
		in.hasGap.Store(true)
	} else {
		in.recorded.Add(int64(n))
	}
	return n, err
}

// forbidRestart makes an outcome final if another run would miss some of the input. The run must be over.
func (in *input) forbidRestart(o *hub.Outcome) {
	if in.hasGap.Load() {
		o.IsFinal, o.Restart = true, 0
		if o.IsMishap {
			o.Notes = append(o.Notes, "farside: the job cannot run again, as its standard input was over 1 GiB or did not fit in TMPDIR; give it a file")
		}
	}
}
