// Package model judges the records of a checked job by OpenSHMEM's rules of order. It knows nothing of processes, files or text.
//
// Each thread has a vector clock. That says, for every thread, how far it has run, how far each of its contexts is
// fenced and quieted, and how far its writes to each PE are delivered. An access is over for a thread whose
// clock covers it. Two accesses race if they overlap, one writes, and the first is not over for the second.
package model

import (
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// A Model is the state of one job.
type Model struct {
	report        func(Race)
	pes           table[pe]
	size, started int // the job's PEs, and those that have a thread
	threads       []*thread
	floors        []floor // by dimension
	dimensions    dimension
	now           uint64                   // grows with each record
	meetings      map[meetingName]*meeting // that nobody has left yet
	locks         map[uint64]*clock
	suspects      []suspect // of the current segment
	reported      map[[2]uint32]bool
	benign        benignBytes
	lesson        lesson
}

type pe struct {
	rank               uint16
	threads            []*thread
	stretches          map[uint32]*stretch // by the number of a real thread
	inflows            []*stretch          // that stream words to it
	taughtIn           uint64              // the number of a lesson
	sole               *thread             // that stands for all, after OneThread
	contexts           table[context]
	symmetric, private shadow
	scatters           []scatter
	scattered          int               // about how many addresses those take
	objects            map[uint64]*clock // that its threads synchronise by
	attends            map[attendance]*meeting
	isBlind            bool // after CallsOnly
	blindSpot          blindSpot
}

// A meetingName is a team's name, or that of a barrier among the threads of a PE.
type meetingName struct {
	name   uint64
	within *pe
}

// A PE attends the first kind as a whole, and the second by thread.
type attendance struct {
	name uint64
	by   *thread
}

func meetingOf(t *thread, r *record.Record) (meetingName, attendance) {
	if r.Flags&record.Private != 0 {
		return meetingName{r.Address, t.pe}, attendance{r.Address, t}
	}
	return meetingName{name: r.Address}, attendance{name: r.Address}
}

type meeting struct {
	known clock
	bytes uint64
}

// New returns the model of a job of so many PEs, which calls report once for each pair of sites that race.
func New(size int, report func(Race)) *Model {
	return &Model{size: size, report: report, meetings: map[meetingName]*meeting{}, locks: map[uint64]*clock{}, reported: map[[2]uint32]bool{}}
}

func (m *Model) pe(rank uint16) *pe {
	p := m.pes.at(rank)
	if p == nil {
		p = &pe{rank: rank, stretches: map[uint32]*stretch{}, objects: map[uint64]*clock{}, attends: map[attendance]*meeting{}}
		p.symmetric.chunks, p.private.chunks = map[uint64]*[regionsPerChunk]*region{}, map[uint64]*[regionsPerChunk]*region{}
		m.pes.set(rank, p)
	}
	return p
}

func (p *pe) context(id uint16) *context {
	if c := p.contexts.at(id); c != nil {
		return c
	}
	return p.contexts.set(id, &context{unseen: map[span]struct{}{}})
}

func (m *Model) stretch(rank uint16, number uint32) *stretch {
	p := m.pe(rank)
	if s := p.stretches[number]; s != nil {
		return s
	}
	if len(p.threads) == 0 {
		m.started++
	}
	t := p.sole
	if t == nil {
		t = &thread{pe: p}
		m.dimension(&t.ran)
		p.threads, m.threads = append(p.threads, t), append(m.threads, t)
	}
	m.tick(t)
	p.stretches[number] = &stretch{thread: t, since: m.now}
	return p.stretches[number]
}

// unite has one thread stand for all of its PE.
func (m *Model) unite(t *thread) {
	for _, other := range t.pe.threads {
		t.join(&other.known)
		t.raise(other.ran, other.time)
		if other != t {
			t.streaming, other.streaming = t.streaming+other.streaming, 0
		}
	}
	for _, s := range t.pe.stretches {
		s.thread = t
	}
	m.threads = slices.DeleteFunc(m.threads, func(other *thread) bool { return other.pe == t.pe && other != t })
	t.pe.sole = t
}

func spanOf(t *thread, r *record.Record) span {
	s := span{r.Target, r.Flags&record.Private != 0, r.Address, r.Size}
	if r.Flags&(record.Local|record.Private) != 0 {
		s.owner = t.pe.rank
	}
	return s
}

func (m *Model) shadowOf(s span) *shadow {
	if s.isPrivate {
		return &m.pe(s.owner).private
	}
	return &m.pe(s.owner).symmetric
}

// Replay takes the next segment, from one thread of a PE. Its sites must mean the same for all threads.
// The model keeps the words of the sheets and scatters, which are in the order of their records.
func (m *Model) Replay(rank uint16, number uint32, segment []record.Record, sheets ...[]uint64) {
	from := m.stretch(rank, number)
	t := from.thread
	m.tick(t)
	m.assumePolls(t)
	gathered := 0
	for gathered < len(segment) && segment[gathered].Flags&record.Gathered != 0 {
		gathered++
	}
	if gathered > 0 {
		t.stamp = from.since
		if t.streaming > 0 { // the stream counts as made at its start, but carries all that the thread knows by now
			t.raise(t.ran, t.time)
		}
		m.replayGathered(t, segment[:gathered], sheets)
	}
	for i := gathered; i < len(segment); i++ {
		m.tick(t)
		if r := &segment[i]; r.Kind == record.Strides && i+1 < len(segment) {
			i++
			m.accessBlocks(t, segment[i], r.Address, r.Size)
		} else {
			m.step(t, r)
		}
		m.judgeSuspects(t)
	}
	m.endStretch(from)
}

// replayGathered takes accesses that have lost their order, so those that may have seen a flag come first.
func (m *Model) replayGathered(t *thread, records []record.Record, sheets [][]uint64) {
	each := func(f func(r *record.Record, bits *sheet, addresses []uint64)) {
		for i, sheets := 0, sheets; i < len(records); i++ {
			switch r := &records[i]; r.Kind {
			case record.Sheet:
				f(&records[i+1], &sheet{sheets[0], r.Address, r.Signal}, nil)
				i, sheets = i+1, sheets[1:]
			case record.Scatter:
				f(&records[i+1], nil, sheets[0])
				i, sheets = i+1, sheets[1:]
			default:
				f(r, nil, nil)
			}
		}
	}
	each(func(r *record.Record, bits *sheet, _ []uint64) {
		if onlyObserves(r) || r.Flags&(record.Fetches|record.Later) == record.Fetches {
			m.observe(t, spanOf(t, r), bits, r)
		}
	})
	m.suspects = slices.DeleteFunc(m.suspects, func(s suspect) bool { return s.first.isOverFor(t) })
	each(func(r *record.Record, bits *sheet, addresses []uint64) {
		if addresses != nil {
			m.scatter(t, *r, addresses)
		} else if !onlyObserves(r) {
			m.access(t, r, bits)
		}
	})
	m.judgeSuspects(t)
}

func onlyObserves(r *record.Record) bool {
	return r.Kind == record.VolatileLoad || r.Kind == record.Poll
}

func (m *Model) tick(t *thread) {
	m.now++
	t.time, t.stamp = m.now, m.now
}

func (m *Model) accessBlocks(t *thread, block record.Record, step, count uint64) {
	if step == 0 {
		count = 1
	}
	for range count {
		m.access(t, &block, nil)
		block.Address += step
	}
}

func (m *Model) step(t *thread, r *record.Record) {
	switch r.Kind {
	case record.Collected:
		if meeting := t.pe.attends[attendance{name: r.Size}]; meeting != nil {
			whole := *r
			whole.Kind, whole.Size = record.Write, meeting.bytes
			m.access(t, &whole, nil)
		}
	case record.Observe, record.VolatileLoad, record.Poll:
		m.observe(t, spanOf(t, r), nil, r)
		m.suspects = slices.DeleteFunc(m.suspects, func(s suspect) bool { return r.Kind != record.Observe && s.first.isOverFor(t) })
	case record.Fence, record.Quiet, record.QuietOn:
		if r.Context != record.AllContexts {
			m.order(t, t.pe.context(r.Context), r)
			return
		}
		for _, c := range t.pe.contexts {
			if c != nil {
				m.order(t, c, r)
			}
		}
	case record.Arrive:
		m.arrive(t, r)
	case record.Leave:
		m.leave(t, r)
	case record.Release, record.Acquire:
		m.handOver(t, r)
	case record.Free:
		m.free(t, r)
		m.benign.remove(spanOf(t, r))
	case record.Benign:
		m.benign.add(spanOf(t, r))
	case record.OneThread, record.CallsOnly:
		m.unite(t)
		t.pe.isBlind = t.pe.isBlind || r.Kind == record.CallsOnly
	case record.Alloc, record.Tick:
	default:
		m.access(t, r, nil)
	}
}

// order is a fence or a quiet, which covers the operations of the PE's threads that happen before it.
func (m *Model) order(t *thread, c *context, r *record.Record) {
	for _, s := range c.streams {
		switch upTo := t.hasSeen(s.thread); {
		case r.Kind == record.Fence:
			t.raise(m.dimension(&s.fenced), upTo)
		case r.Kind == record.Quiet:
			t.raise(m.dimension(&s.quieted), upTo)
		case s.routes.at(r.Target) != nil:
			t.raise(m.dimension(&s.routes[r.Target].completed), upTo)
		}
	}
	if r.Kind != record.Fence {
		m.observeUnseen(t, c)
	}
}

func (m *Model) observeUnseen(t *thread, c *context) {
	if len(c.unseen) > 0 {
		for word := range c.unseen {
			m.observe(t, word, nil, nil)
		}
		c.unseen = map[span]struct{}{}
	}
}

func (m *Model) arrive(t *thread, r *record.Record) {
	name, attendee := meetingOf(t, r)
	at := m.meetings[name]
	if at == nil {
		at = new(meeting)
		m.meetings[name] = at
	}
	t.pe.attends[attendee], at.bytes = at, at.bytes+r.Size
	t.phase++
	if r.Flags&record.Later != 0 {
		for _, s := range t.pe.context(0).streams {
			at.known.raise(m.dimension(&s.quieted), t.hasSeen(s.thread))
		}
		m.observeUnseen(t, t.pe.context(0))
	}
	if r.Flags&record.Silent == 0 {
		t.tell(&at.known)
	}
}

func (m *Model) leave(t *thread, r *record.Record) {
	name, attendee := meetingOf(t, r)
	at := t.pe.attends[attendee]
	if at == nil {
		return
	}
	// All have arrived by now, so a later arrival is for the next.
	delete(t.pe.attends, attendee)
	if m.meetings[name] == at {
		delete(m.meetings, name)
	}
	t.join(&at.known)
}

func (m *Model) handOver(t *thread, r *record.Record) {
	clocks := m.locks
	if r.Flags&record.Private != 0 {
		clocks = t.pe.objects
	}
	switch c := clocks[r.Address]; {
	case r.Kind == record.Release:
		if c == nil {
			c = new(clock)
			clocks[r.Address] = c
		}
		t.tell(c)
	case c != nil:
		t.join(c)
	}
}
