package job

import (
	"bytes"
	"sync/atomic"

	"github.com/farside/farside/internal/mem"
)

// An Activity is a call that a PE cannot get past, as the PE describes it for a hang report.
type Activity struct {
	Call   string
	Line   string // of the caller, as in "main.go:31", or empty
	Detail string // what it waits for, or empty
	Meeting
}

// A Meeting is one round of a team's collectives. It is the same for all members that wait in it, and zero for other waits.
type Meeting struct {
	Team, Round         uint64
	Start, Stride, Size int // the members
}

// A Board has slots for a PE's blocked calls.
type Board [8]posting

// PollSlot shows a test that failed instead, and is never cleared.
const PollSlot = 0

// A posting holds one Activity. All zero is none.
type posting struct {
	version atomic.Uint64 // odd while the PE writes; a reader compares it before and after
	text    postingText
}

type postingText struct {
	meeting    Meeting
	call, line [64]byte
	detail     [256]byte
}

// Post shows a in a slot, or nothing if its Call is empty. Only one caller may use a slot at a time.
func (b *Board) Post(slot int, a Activity) {
	p := &b[slot]
	p.version.Add(1)
	p.text.meeting = a.Meeting
	setText(p.text.call[:], a.Call)
	setText(p.text.line[:], a.Line)
	setText(p.text.detail[:], a.Detail)
	p.version.Add(1) // publishes text; pairs with the loads in Read
}

// Version grows whenever a slot is posted to.
func (b *Board) Version(slot int) uint64 { return b[slot].version.Load() }

// Read returns what a slot shows. It never waits for the PE, which may be stopped in the middle of Post.
func (b *Board) Read(slot int) (Activity, bool) {
	const attempts = 100
	p := &b[slot]
	for range attempts {
		version := p.version.Load()
		t := p.text
		if mem.FullFence(); version%2 == 0 && p.version.Load() == version {
			return Activity{textOf(t.call[:]), textOf(t.line[:]), textOf(t.detail[:]), t.meeting}, t.call[0] != 0
		}
	}
	return Activity{}, false
}

func setText(field []byte, text string) { field[copy(field[:len(field)-1], text)] = 0 }

func textOf(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// OpenBoard returns the calling PE's board, which it makes if there is none. Calls must not overlap.
func (j *Job) OpenBoard(rank int) (*Board, error) {
	if b := j.Board(rank); b != nil {
		return b, nil
	}
	place, piece, err := j.Take(mem.SizeOf[Board]())
	if err != nil {
		return nil, err
	}
	j.records[rank].board.Store(uint64(place))
	return mem.As[Board](piece), nil
}

// Board returns a PE's board, or nil if it has never shown anything.
func (j *Job) Board(rank int) *Board {
	place := j.records[rank].board.Load()
	if place == 0 || place >= j.header.pool.top.Load() {
		return nil
	}
	piece, err := j.Bytes(Place(place), mem.SizeOf[Board]())
	if err != nil {
		return nil
	}
	return mem.As[Board](piece)
}

// Supervised reports whether Farside's launcher started this process.
func (j *Job) Supervised() bool { return j.lifeline >= 0 }

// ShowLock publishes that the PE holds a lock whose word does not say so, or no
// longer does. Locks beyond the first few go unshown. Calls must not overlap.
func (r *Record) ShowLock(name uint64, held bool) {
	old, updated := name+1, uint64(0)
	if held {
		old, updated = updated, old
	}
	for i := range r.locks {
		if r.locks[i].Load() == old {
			mem.StoreRelease64(&r.locks[i], updated)
			return
		}
	}
}

// LockHolder returns the PE that shows a lock, or -1.
func (j *Job) LockHolder(name uint64) int {
	for rank := range j.records {
		for i := range j.records[rank].locks {
			if j.records[rank].locks[i].Load() == name+1 {
				return rank
			}
		}
	}
	return -1
}
