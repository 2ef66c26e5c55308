package sharedfile

import (
	"slices"

	"github.com/farside/farside/internal/core/distcore"
)

const (
	// pieceSize is the most that a member sends in one round.
	pieceSize = 1 << 20
	// piecesPerWriter is the most that a writer takes in one round. It bounds the writer's memory, and so many members produce their bytes at once.
	piecesPerWriter = 8
)

// An extent is a range of the file that one member fills.
type extent struct{ member, offset, size int }

// cut removes up to n bytes from the start of e, and returns their extent.
func (e *extent) cut(n int) extent {
	start := extent{e.member, e.offset, min(n, e.size)}
	e.offset, e.size = e.offset+start.size, e.size-start.size
	return start
}

// A relay moves the bytes of one Append from the other members to the writers, in rounds that all members take part in.
// Each works out the same rounds from the extents. While the writers write one round's pieces, the senders fill the next.
type relay struct {
	*File
	writers []int
	unsent  []extent // in the order of ranks, and none is empty
	own     error    // which the other members learn at the next round
	failure error    // which all members have, and which ends the rounds

	piece    []byte                  // what a sender has gathered for its next round
	received [piecesPerWriter][]byte // a writer's buffers
	in, out  [][]byte
}

func newRelay(f *File, extents []extent) *relay {
	r := &relay{File: f, in: make([][]byte, len(extents)), out: make([][]byte, len(extents))}
	for _, e := range extents {
		if f.isWriter[e.member] {
			r.writers = append(r.writers, e.member)
		} else if e.size > 0 {
			r.unsent = append(r.unsent, e)
		}
	}
	return r
}

// Write is for a sender. It takes part in rounds whenever a full piece is in the way.
func (r *relay) Write(b []byte) (n int, err error) {
	for n < len(b) && r.failure == nil {
		if len(r.piece) == pieceSize {
			r.round()
			continue
		}
		more := b[n:min(len(b), n+pieceSize-len(r.piece))]
		r.piece, n = append(r.piece, more...), n+len(more)
	}
	return n, r.failure
}

// finish takes part in the remaining rounds, after the caller's own bytes or its error.
func (r *relay) finish(err error) error {
	r.own = err
	for r.failure == nil && len(r.unsent) > 0 {
		r.round()
	}
	if r.failure != nil {
		return r.failure
	}
	return r.settle(r.own)
}

// round moves one piece from each of the first senders that have any left, unless a member has failed.
func (r *relay) round() {
	r.failure = r.settle(r.own)
	if r.failure != nil {
		return
	}
	clear(r.in)
	clear(r.out)
	active, me := r.unsent[:min(len(r.unsent), r.sendersPerWriter*len(r.writers))], r.call.Rank()
	var taken []extent
	for i := range active {
		piece := active[i].cut(pieceSize)
		switch writer := r.writers[i%len(r.writers)]; me {
		case piece.member:
			r.out[writer], r.piece = r.piece, r.piece[:0]
		case writer:
			buffer := &r.received[len(taken)]
			*buffer = slices.Grow((*buffer)[:0], piece.size)[:piece.size]
			r.in[piece.member], taken = *buffer, append(taken, piece)
		}
	}
	r.unsent = slices.DeleteFunc(r.unsent, func(e extent) bool { return e.size == 0 })
	distcore.Exchange(r.call, r.in, r.out)
	for _, piece := range taken {
		if r.own == nil {
			_, r.own = r.sink.WriteAt(r.in[piece.member], int64(piece.offset))
		}
	}
}
