package distcore

import (
	"io"
	"os"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Unsized stands for the size of a stream, such as a pipe.
const Unsized = -1

// A Meter shows which file a call is reading, and how far it has come, for the launcher's bar and the hang report.
// A nil Meter shows nothing. A call uses it so:
//
//	meter := c.StartMeter(sizes)
//	defer meter.Stop()
//	for each piece {
//		meter.Enter(path, size)
//		open the file, and read it through meter.Count
//		meter.Leave()
//	}
//
// A pass that only looks ahead enters its pieces with a size of zero, and calls Step.
type Meter struct {
	shown      *job.Reading
	waiter     *wait.Waiter
	call, line string
	size, end  int64 // of the current piece; end is what is done after it
}

// StartMeter is given the size of each piece of the caller's share. It returns nil if another goroutine of the PE has a Meter.
func (c Call) StartMeter(sizes []int64) *Meter {
	pe := c.team.PE()
	shown, err := pe.Job().OpenReading(pe.Rank())
	if err != nil { // the call can do without
		return nil
	}
	if calls := shown.Calls.Load(); calls%2 == 1 || !shown.Calls.CompareAndSwap(calls, calls+1) {
		return nil
	}
	total, hasStream := int64(0), false
	for _, size := range sizes {
		total, hasStream = total+max(size, 0), hasStream || size == Unsized
	}
	shown.Done.Store(0)
	shown.Total.Store(total)
	shown.HasStream.Store(hasStream)
	return &Meter{shown: shown, waiter: pe.Waiter(), call: c.Name, line: callers.Here().Line()}
}

// Stop comes when all members have finished, since a share counts towards the job's total until then.
func (m *Meter) Stop() {
	if m != nil {
		m.shown.PostFile(job.Activity{})
		m.shown.HasStdin.Store(false)
		m.shown.Calls.Add(1)
	}
}

// Enter comes before a piece's file is opened.
func (m *Meter) Enter(path string, size int64) {
	if m != nil {
		m.size, m.end = size, m.shown.Done.Load()+size
		m.beginWait()
		m.shown.PostFile(job.Activity{Call: m.call, Line: m.line, Detail: path})
	}
}

// Leave counts the whole piece as done.
func (m *Meter) Leave() {
	if m == nil {
		return
	}
	m.shown.PostFile(job.Activity{})
	m.endWait()
	if m.size != Unsized {
		m.shown.Done.Store(m.end)
	}
}

// Step follows a read that Count does not see, so that a slow file is not taken for a hang.
func (m *Meter) Step() {
	if m != nil {
		m.shown.Steps.Add(1)
	}
}

func (m *Meter) beginWait() {
	m.shown.IsWaiting.Store(true)
	m.waiter.MayBlockOutside()
}

func (m *Meter) endWait() {
	m.shown.IsWaiting.Store(false)
	m.shown.Steps.Add(1)
}

// Count returns a reader that counts the bytes of the current piece, up to its size. They are the file's own, before any decoding.
func (m *Meter) Count(file io.Reader) io.Reader {
	if m == nil {
		return file
	}
	if f, ok := file.(*os.File); ok && isStdin(f) {
		m.shown.HasStdin.Store(true)
	}
	return &counter{m, file, m.size}
}

func isStdin(f *os.File) bool {
	this, err := f.Stat()
	stdin, errOfStdin := os.Stdin.Stat()
	return err == nil && errOfStdin == nil && os.SameFile(this, stdin)
}

// A counter may be read by a decoder's goroutine, so it has its own copy of what changes in its Meter.
type counter struct {
	meter *Meter
	file  io.Reader
	left  int64 // or Unsized
}

func (c *counter) Read(p []byte) (int, error) {
	c.meter.beginWait()
	n, err := c.file.Read(p)
	c.meter.endWait()
	counted := int64(n)
	if c.left != Unsized {
		counted = min(counted, c.left)
		c.left -= counted
	}
	c.meter.shown.Done.Add(counted)
	return n, err
}
