package trace

import (
	"errors"
	"os"

	"github.com/farside/farside/internal/base/mem"
)

// A spool is a queue of events in a nameless file. Copying an event there takes a
// fraction of the time that JSON does, so a busy job is not held to that pace.
type spool struct {
	file       *os.File
	read, size int64
	batch      []Event
}

const batchEvents = 2048

func newSpool(folder string) (*spool, error) {
	file, err := os.CreateTemp(folder, ".farside-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{file: file, batch: make([]Event, batchEvents)}, nil
}

func (s *spool) push(events ...Event) error {
	n, err := s.file.WriteAt(mem.Bytes(events), s.size)
	if err == nil {
		s.size += int64(n)
	} else if info, statErr := s.file.Stat(); statErr == nil { // the disk is full, and the events that did fit are kept
		s.size = max(s.size, info.Size()-info.Size()%int64(mem.SizeOf[Event]()))
	}
	return err
}

// shorten drops all but the oldest events, leaving the disk room for those as JSON.
func (s *spool) shorten() {
	const growth = 5
	s.size = s.read + int64(s.len()/growth*mem.SizeOf[Event]())
	_ = s.file.Truncate(s.size) // or the trace's next write fails
}

func (s *spool) clear() { s.read, s.size = 0, 0 }

func (s *spool) len() int { return int(s.size-s.read) / mem.SizeOf[Event]() }

// pop returns the oldest events, which are valid until the next pop.
func (s *spool) pop() ([]Event, error) {
	events := s.batch[:min(len(s.batch), s.len())]
	n, err := s.file.ReadAt(mem.Bytes(events), s.read)
	s.read += int64(n)
	if s.len() == 0 {
		s.clear()
	}
	return events, err
}
