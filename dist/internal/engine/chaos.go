package engine

import (
	"bytes"
	"slices"
	"time"

	"github.com/farside/farside/internal/base/sys"
)

// lateFrames holds the frames that have reached a PE under chaos, each for a while. They then come
// out in a random order. Only those from one PE for one box keep theirs, as no more is promised.
//
// Until it is due, a frame counts as still on its way: the PE may be idle, and may say so.
type lateFrames struct {
	draw   func() (delay time.Duration, random uint64)
	frames []lateFrame // in the order in which they came
	size   int
}

type lateFrame struct {
	bytes    []byte
	due      time.Duration
	priority uint64
}

// Past these bounds on what is held, frames are due at once.
const mostLateFrames, mostLateBytes = 64, 256 << 10

func (q *lateFrames) hold(frame []byte) {
	delay, priority := q.draw()
	f := lateFrame{bytes.Clone(frame), sys.Now() + delay, priority}
	for _, earlier := range slices.Backward(q.frames) {
		if earlier.isInOrderWith(f) {
			f.due = max(f.due, earlier.due)
			break
		}
	}
	q.frames, q.size = append(q.frames, f), q.size+len(frame)
}

func (f lateFrame) isInOrderWith(other lateFrame) bool {
	a, b := headerOf(f.bytes), headerOf(other.bytes)
	return a.from == b.from && a.box == b.box
}

func (q *lateFrames) isFull() bool { return len(q.frames) > mostLateFrames || q.size > mostLateBytes }

// isAnyDue is false for a nil q, which is that of a PE without chaos.
func (q *lateFrames) isAnyDue() bool { return q != nil && q.choose() >= 0 }

// choose returns the index of a random frame that is due, or -1.
func (q *lateFrames) choose() int {
	now, isFull, chosen := sys.Now(), q.isFull(), -1
	for i, f := range q.frames {
		if (isFull || f.due <= now) && (chosen < 0 || f.priority > q.frames[chosen].priority) {
			chosen = i
		}
	}
	return chosen
}

// next removes a frame that is due.
func (q *lateFrames) next() []byte {
	i := slices.IndexFunc(q.frames, q.frames[q.choose()].isInOrderWith)
	frame := q.frames[i].bytes
	q.frames, q.size = slices.Delete(q.frames, i, i+1), q.size-len(frame)
	return frame
}
