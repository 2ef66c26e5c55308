package launch

import (
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/bar"
)

// An output relays what the PEs write to the keeper's stdout and stderr.
type output struct {
	stdout, stderr *sink // the same, if both are one file
	streams        []*stream
	failures       chan error   // holds at most one for each sink
	written        atomic.Int64 // bytes; shows whether the reader is making progress
	bar            *bar.Bar
	relaysAll      bool // even a lone writer gets no terminal
}

// newOutput is for so many writers. Pipes that lead to a terminal count as one.
func newOutput(size int, tag, leadsToTerminal bool, b *bar.Bar) *output {
	o := &output{failures: make(chan error, 2), bar: b}
	sinkFor := func(f *os.File) *sink {
		return &sink{
			file: f, isTerminal: leadsToTerminal || isTerminal(f), isTagged: tag, hasOneWriter: size == 1,
			isPipe: isPipe(f), bar: b, written: &o.written, failures: o.failures,
		}
	}
	o.stdout = sinkFor(os.Stdout)
	o.stderr = o.stdout
	if !isSameFile(os.Stdout, os.Stderr) {
		o.stderr = sinkFor(os.Stderr)
	}
	return o
}

func isSameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// connect returns the descriptors for a PE to write to, which the caller
// closes. For one file they are one pipe, which keeps the PE's order.
func (o *output) connect(rank int, isStarting func() bool) (stdout, stderr int, err error) {
	if stdout, err = o.connectTo(o.stdout, rank, isStarting); err != nil || o.stderr == o.stdout {
		return stdout, stdout, err
	}
	if stderr, err = o.connectTo(o.stderr, rank, isStarting); err != nil {
		closeDescriptor(stdout)
	}
	return stdout, stderr, err
}

func (o *output) connectTo(k *sink, rank int, isStarting func() bool) (int, error) {
	if k.hasOneWriter && !k.isTagged && !o.relaysAll && isTerminal(k.file) {
		// Nothing can mix, and a debugger or an editor needs the real thing.
		o.bar.Share()
		return unix.FcntlInt(k.file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	}
	s, w, err := newStream(k, rank)
	if err != nil {
		return 0, err
	}
	if k == o.stderr {
		s.isStarting = isStarting
	}
	o.streams = append(o.streams, s)
	go s.relay()
	return w, nil
}

// makeRoom lets PEs flush their buffers and leave, even if the reader is slow.
func (o *output) makeRoom() {
	for _, s := range o.streams {
		s.enlarge()
	}
}

// drain writes all that the PEs have written. They must be gone.
func (o *output) drain() {
	var done sync.WaitGroup
	for _, k := range []*sink{o.stdout, o.stderr} {
		done.Go(func() {
			for _, s := range o.streams {
				if s.sink == k {
					s.drain()
				}
			}
		})
	}
	done.Wait()
}

// close lets go of the pipes.
func (o *output) close() {
	for _, s := range o.streams {
		go s.file.Close() // it waits for the relay, which may wait for the reader
	}
}

// announce writes the launcher's own lines.
func (o *output) announce(text string) { o.stderr.announce(text) }
