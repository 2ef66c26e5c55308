package model

import (
	"cmp"
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// A Race is two accesses with nothing to order them. They overlap from Address on.
type Race struct {
	Owner         int
	IsPrivate     bool
	Address       uint64
	First, Second Access
	Lack          Lack
	// MayPoll says that a plain load may be waiting for a flag.
	MayPoll bool
}

// An Access is one side of a race.
type Access struct {
	Rank   int
	Site   uint32
	Kind   record.Kind
	Size   int
	Writes bool
}

// A Lack is the synchronisation that is missing.
type Lack uint8

// In the first three nothing orders the two at all. In the rest, the first was issued before the second, but was still open.
const (
	NoOrder Lack = iota
	NoOrderOfThreads
	UnlikeAtomics
	NoFence      // between two writes on one context
	NoQuiet      // after a write
	OnlyFence    // after a write
	NoQuietLater // after a call that does not block
)

// A suspect is a race unless its segment turns out to have polled a flag.
type suspect struct {
	first, second entry
	at            span // starts where they overlap
}

func (s *suspect) sites() [2]uint32 {
	return [2]uint32{min(s.first.site, s.second.site), max(s.first.site, s.second.site)}
}

func (s *suspect) isPoll() bool {
	return s.second.kind == record.Load && s.first.isFlag()
}

func (m *Model) suspect(first, second *entry, region span, offset int32) {
	s := suspect{*first, *second, span{region.owner, region.isPrivate, region.address + uint64(offset), uint64(first.size)}}
	if s.isPoll() || !m.reported[s.sites()] {
		m.suspects = append(m.suspects, s)
	}
}

// judgeSuspects reports a flag that a plain load polls, and then counts that as synchronisation, so that nothing
// further follows from it. A flag is written after its data, so the latest writes are judged first.
func (m *Model) judgeSuspects(t *thread) {
	if len(m.suspects) == 0 {
		return
	}
	lateness := func(s *suspect) uint64 {
		if !s.isPoll() {
			return 0
		}
		return s.first.time
	}
	slices.SortStableFunc(m.suspects, func(a, b suspect) int { return cmp.Compare(lateness(&b), lateness(&a)) })
	type write struct {
		thread *thread
		time   uint64
	}
	polled := map[write]bool{}
	for i := range m.suspects {
		s := &m.suspects[i]
		if len(polled) > 0 && (polled[write{s.first.thread, s.first.time}] || s.first.precedes(&s.second)) {
			continue
		}
		if !m.reported[s.sites()] && !m.excuses(s) {
			m.reported[s.sites()] = true
			m.report(Race{int(s.at.owner), s.at.isPrivate, s.at.address, s.first.describe(), s.second.describe(), s.lack(), s.isPoll() && s.second.size <= 8})
		}
		if s.isPoll() {
			polled[write{s.first.thread, s.first.time}] = true
			m.learn(t, &s.first)
			m.observe(t, s.at, nil, nil)
		}
	}
	m.suspects = m.suspects[:0]
}

func (e *entry) describe() Access {
	return Access{int(e.thread.pe.rank), e.site, e.kind, int(e.size), e.writes()}
}

func (s *suspect) lack() Lack {
	first, second := &s.first, &s.second
	switch isIssued := second.thread.hasSeen(first.thread) >= first.time; {
	case first.isAtomic() && second.isAtomic():
		return UnlikeAtomics
	case !isIssued && first.thread.pe == second.thread.pe:
		return NoOrderOfThreads
	case !isIssued:
		return NoOrder
	case first.kind != record.Put && first.kind != record.Update:
		return NoQuietLater
	case second.isPosted() && first.route.context == second.route.context:
		return NoFence
	case second.thread.known.at(first.route.fenced) >= first.time:
		return OnlyFence
	}
	return NoQuiet
}
