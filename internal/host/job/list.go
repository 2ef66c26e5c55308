package job

import (
	"iter"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
)

// A List links pieces of the pool that are never returned. Any process may push, and any may read. All zero is empty.
type List struct{ newest atomic.Uint64 }

// Push lists the piece at p, whose first word becomes the link to the one before. That publishes all that the piece holds.
func (l *List) Push(p Offset, piece []byte) {
	for link := mem.As[uint64](piece); ; {
		if *link = l.newest.Load(); l.newest.CompareAndSwap(*link, uint64(p)) {
			return
		}
	}
}

// Pieces yields the first size bytes of each piece of a list, from the newest on. An error ends it.
func (j *Job) Pieces(l *List, size int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for p := Offset(l.newest.Load()); p != 0; {
			piece, err := j.Bytes(p, size)
			if !yield(piece, err) || err != nil {
				return
			}
			p = *mem.As[Offset](piece)
		}
	}
}

// Shared returns the T that has a name in the pool, for the rest of the job.
func Shared[T any](j *Job, name Name) (*T, error) {
	p, err := j.Named(name, mem.SizeOf[T]())
	if err != nil {
		return nil, err
	}
	piece, err := j.Bytes(p, mem.SizeOf[T]())
	if err != nil {
		return nil, err
	}
	return mem.As[T](piece), nil
}
