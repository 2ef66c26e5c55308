package coll

import (
	"time"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/event"
)

// uses tells the tools of a collective's buffers, between Enter and Leave.
func (g *Group) uses(dst, src []byte) {
	if g.self.Tools != nil {
		g.noteUse(dst, src)
	}
}

func (g *Group) noteUse(dst, src []byte) {
	g.self.Tools.Touch(event.Access{Kind: event.Reads, Call: g.call}, src)
	g.self.Tools.Touch(event.Access{Kind: event.Writes, Call: g.call}, dst)
}

// A measurement times a call for the tools. The call waits in its first round, until all members have come, and otherwise moves data.
type measurement struct {
	inFirstRound      bool
	waitBegan, waited time.Duration
}

func (m *measurement) beginWaiting() {
	if m.inFirstRound {
		m.waitBegan = sys.Now()
	}
}

func (m *measurement) endWaiting() {
	if m.inFirstRound {
		m.inFirstRound, m.waited = false, sys.Now()-m.waitBegan
	}
}

// beginMeasuring follows Enter, in a PE that has tools. The caller defers endMeasuring.
func (g *Group) beginMeasuring(bytesFor func(member int) int) (began time.Duration) {
	g.noteGiving(bytesFor)
	g.measurement = measurement{inFirstRound: true}
	return sys.Now()
}

func (g *Group) noteGiving(bytesFor func(member int) int) {
	for member := range g.members.Size {
		if n := bytesFor(member); n > 0 {
			g.self.Tools.Note(event.Step{Kind: event.Gives, Name: uint64(g.members.rank(member)), Size: n})
		}
	}
}

func (g *Group) endMeasuring(began time.Duration) {
	g.inFirstRound = false
	g.self.Tools.Note(event.Step{Kind: event.Moved, Size: int(sys.Now() - began - g.waited)})
}

// beginMeasuringSpread is beginMeasuring for a call that gives the same bytes to the other members, from first on.
func (g *Group) beginMeasuringSpread(first, bytes int) time.Duration {
	return g.beginMeasuring(func(member int) int {
		if member < first || member == g.me {
			return 0
		}
		return bytes
	})
}
