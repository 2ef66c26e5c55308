package model

import "github.com/farside/farside/internal/observe/check/record"

// A blindSpot belongs to a PE whose own loads are not recorded. It may poll any word that others write
// to it, so it is taken to learn what such a write carries. The write itself stays open.
type blindSpot struct {
	routes []*route // with flags that it has yet to learn from
	isRung bool     // by a put, since its last segment
}

// An unseenFlag is what the latest flags of a route carry.
type unseenFlag struct {
	carries    *clock
	finishedAt uint64
	isListed   bool
}

func (m *Model) noteFlag(e *entry, s span) {
	owner := m.pe(s.owner)
	if !owner.isBlind && len(owner.threads) > 0 { // one that is slow to start has yet to say whether it is
		return
	}
	spot, f := &owner.blindSpot, &e.route.flag
	spot.isRung = spot.isRung || e.kind == record.Put
	if f.carries == e.known && f.finishedAt == e.thread.finishedAt {
		return
	}
	f.carries, f.finishedAt = e.known, e.thread.finishedAt
	if !f.isListed {
		f.isListed, spot.routes = true, append(spot.routes, e.route)
	}
}

func (m *Model) assumePolls(t *thread) {
	if !t.pe.isBlind {
		return
	}
	m.learnPolled(t, t.pe)
	spot := &t.pe.blindSpot
	for _, r := range spot.routes {
		r.flag.isListed = false
	}
	if spot.isRung || len(t.pe.inflows) > 0 { // so that its own flags tell that it may have seen those
		t.finishedAt = t.time
	}
	spot.routes, spot.isRung = spot.routes[:0], false
}

// mayHaveBeenPolled reports whether another PE raises a flag again, having heard from its owner since that may have seen it.
func (m *Model) mayHaveBeenPolled(old, next *entry, at moment, s span) bool {
	owner := m.pe(s.owner)
	return owner.isBlind && old.isFlag() && next.isFlag() && next.thread.pe != owner && at.hasSeen(owner.sole) >= old.time
}
