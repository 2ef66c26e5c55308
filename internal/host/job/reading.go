package job

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
)

// A Reading shows how far a PE has come in a call that reads files. The PE writes it, and whoever
// watches the job reads it, only to tell the user. All zero is a PE that has made no such call.
type Reading struct {
	// Calls is odd while the PE is in one. It grows as each begins and ends.
	Calls atomic.Uint32
	// HasStream says that the PE's share has a file with no size, such as a pipe. HasStdin says that one is standard input.
	HasStream, HasStdin atomic.Bool
	// IsWaiting says that the PE is opening the file or reading from it, and not handling what it has read.
	IsWaiting atomic.Bool
	// Steps grows when such a wait ends.
	Steps atomic.Uint64
	// Done and Total are bytes of the PE's share.
	Done, Total atomic.Int64

	file posting
}

// PostFile shows the call with the file's path as its Detail, or no file if a is zero. Calls must not overlap.
func (r *Reading) PostFile(a Activity) {
	const cut = "..."
	if most := len(r.file.text.detail) - 1; len(a.Detail) > most {
		a.Detail = cut + a.Detail[len(a.Detail)-most+len(cut):] // the end tells files apart
	}
	r.file.post(a)
}

// File returns what PostFile has shown.
func (r *Reading) File() (Activity, bool) { return r.file.read() }

// OpenReading returns the calling PE's Reading, which it makes if there is none.
func (j *Job) OpenReading(rank int) (*Reading, error) {
	if r := j.Reading(rank); r != nil {
		return r, nil
	}
	offset, piece, err := j.Take(mem.SizeOf[Reading]())
	if err != nil {
		return nil, err
	}
	if !j.pes[rank].reading.CompareAndSwap(0, uint64(offset)) {
		j.Return(offset, piece)
	}
	return j.Reading(rank), nil
}

// Reading returns a PE's Reading, or nil if it has none.
func (j *Job) Reading(rank int) *Reading { return pieceAt[Reading](j, j.pes[rank].reading.Load()) }
