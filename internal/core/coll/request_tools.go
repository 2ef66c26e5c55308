package coll

import (
	"math"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
)

// For the race checker, each request is a meeting of its own, from its start to its closing. Meanwhile
// it uses its buffers as a non-blocking get does, on one of so many contexts. To share one only hides races.
const requestContexts = 32

func (r *Request) meetingName() uint64 { return r.queue.twin.Name() + r.number*0xbf58476d1ce4e5b9 }

func (r *Request) context() uint32 {
	return math.MaxUint32 - 1 - uint32((r.queue.twin.id+r.number)%requestContexts)
}

func (r *Request) noteStart() {
	g, tools, kind := r.queue.twin, r.queue.self.Tools, r.s.What.kind()
	how := event.Arrives
	switch kind {
	case Barrier:
		how = event.ArrivesToQuiet
	case Broadcast:
		how = g.arrivalFor(r.root())
	}
	tools.Note(event.Step{Kind: how, Name: r.meetingName()})
	if !mem.Overlap(r.src, r.dst) {
		tools.Touch(event.Access{Kind: event.Reads, Call: r.call, Until: r.context()}, r.src)
	}
	tools.Touch(event.Access{Kind: event.Writes, Call: r.call, Until: r.context()}, r.dst)
	g.noteGiving(func(member int) int {
		if member == g.me && kind != AllToAll {
			return 0
		}
		return min(r.s.Bytes, len(r.src))
	})
}

func (r *Request) noteClosing() {
	tools := r.queue.self.Tools
	tools.Note(event.Step{Kind: event.Leaves, Name: r.meetingName()})
	tools.Note(event.Step{Kind: event.Completed, Name: uint64(r.context())})
}
