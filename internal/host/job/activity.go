package job

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
)

// An Activity is a call that a PE cannot get past, as the PE describes it for a hang report.
type Activity struct {
	Call   string
	Line   string // of the caller, as in "main.go:31", or empty
	Detail string // what it waits for, or empty
	Meeting
	Listed []int32 // the members of the meeting, if it has no stride; see Job.ListedMembers
}

// A Meeting is one round of a team's collectives. It is zero for other waits.
type Meeting struct {
	Team, Round uint64 // the same for all members that wait in it
	// The members. If Stride is zero, Start is the offset of a list of them in the pool.
	Start, Stride, Size int
}

// ListedMembers returns the PEs of a meeting on this host that has no stride, and otherwise nil.
func (j *Job) ListedMembers(m Meeting) []int32 {
	if m.Stride != 0 || m.Size < 2 || m.Size > j.Size() || uint64(m.Start) >= j.header.pool.top.Load() {
		return nil
	}
	list, err := j.Bytes(Offset(m.Start), m.Size*mem.SizeOf[int32]())
	if err != nil {
		return nil
	}
	return slices.Clone(mem.View[int32](list, m.Size))
}

// An ActivityTable has rows for a PE's blocked calls.
type ActivityTable [8]posting

// PollRow shows a test that failed instead, and is never cleared.
const PollRow = 0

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

// Post shows a in a row, or nothing if its Call is empty. Only one caller may use a row at a time.
func (b *ActivityTable) Post(row int, a Activity) { b[row].post(a) }

func (p *posting) post(a Activity) {
	p.version.Add(1)
	p.text.meeting = a.Meeting
	setText(p.text.call[:], a.Call)
	setText(p.text.line[:], a.Line)
	setText(p.text.detail[:], a.Detail)
	p.version.Add(1) // publishes text; pairs with the loads in read
}

// Version grows whenever a row is posted to.
func (b *ActivityTable) Version(row int) uint64 { return b[row].version.Load() }

// Read returns what a row shows. It never waits for the PE, which may be stopped in the middle of Post.
func (b *ActivityTable) Read(row int) (Activity, bool) { return b[row].read() }

func (p *posting) read() (Activity, bool) {
	const attempts = 100
	for range attempts {
		version := p.version.Load()
		t := p.text
		atom.FullFence()
		if version%2 == 0 && p.version.Load() == version {
			return Activity{Call: textOf(t.call[:]), Line: textOf(t.line[:]), Detail: textOf(t.detail[:]), Meeting: t.meeting}, t.call[0] != 0
		}
	}
	return Activity{}, false
}

func setText(field []byte, text string) { field[copy(field[:len(field)-1], text)] = 0 }

func textOf(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// OpenActivityTable returns the calling PE's activity table, which it makes if there is none. Calls must not overlap.
func (j *Job) OpenActivityTable(rank int) (*ActivityTable, error) {
	if b := j.ActivityTable(rank); b != nil {
		return b, nil
	}
	offset, piece, err := j.Take(mem.SizeOf[ActivityTable]())
	if err != nil {
		return nil, err
	}
	j.pes[rank].activityTable.Store(uint64(offset))
	return mem.As[ActivityTable](piece), nil
}

// ActivityTable returns a PE's activity table, or nil if it has never shown anything.
func (j *Job) ActivityTable(rank int) *ActivityTable {
	return pieceAt[ActivityTable](j, j.pes[rank].activityTable.Load())
}

// pieceAt returns the piece at an offset that a PE has shown, or nil if there is none.
func pieceAt[T any](j *Job, offset uint64) *T {
	if offset == 0 || offset >= j.header.pool.top.Load() {
		return nil
	}
	piece, err := j.Bytes(Offset(offset), mem.SizeOf[T]())
	if err != nil {
		return nil
	}
	return mem.As[T](piece)
}

// Supervised reports whether Farside's launcher started this process.
func (j *Job) Supervised() bool { return j.lifeline >= 0 }

// ShowLock publishes that the PE holds a lock whose word does not say so, or no
// longer does. Locks beyond the first few go unshown. Calls must not overlap.
func (r *PEInfo) ShowLock(name uint64, held bool) {
	old, updated := name+1, uint64(0)
	if held {
		old, updated = updated, old
	}
	for i := range r.locks {
		if r.locks[i].Load() == old {
			atom.StoreRelease64(&r.locks[i], updated)
			return
		}
	}
}

// LockHolder returns the PE that shows a lock, or -1.
func (j *Job) LockHolder(name uint64) int {
	for rank := range j.pes {
		for i := range j.pes[rank].locks {
			if j.pes[rank].locks[i].Load() == name+1 {
				return rank
			}
		}
	}
	return -1
}
