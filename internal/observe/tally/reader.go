package tally

import (
	"cmp"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/ledger"
	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/scribe"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/ticks"
)

// A reader sums up the books of a host.
type reader struct {
	job      *job.Job
	desk     *scribe.Desk
	members  *job.List
	ledgers  ledger.Shelf
	clock    *ticks.Clock
	resolver *site.Resolver
	sites    map[site.ID]*keyedSite
	failure  error
}

// Several IDs may have one key, as the calls of an unrolled loop do.
type keyedSite struct {
	site.Site
	key string
}

func newReader(j *job.Job) (*reader, error) {
	desk, noDesk := scribe.DeskOf(j, scribe.Profile)
	members, noMembers := membersOf(j)
	ledgers, noLedgers := ledger.ShelfOf(j)
	return &reader{
		job: j, desk: desk, members: members, ledgers: ledgers, clock: ticks.NewClock(), resolver: site.NewResolver(j), sites: map[site.ID]*keyedSite{},
	}, cmp.Or(noDesk, noMembers, noLedgers)
}

func (r *reader) fail(err error) { r.failure = cmp.Or(r.failure, err) }

// pieces yields those of a list, as far as they can be mapped.
func (r *reader) pieces(l *job.List, size int) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		for piece, err := range r.job.Pieces(l, size) {
			r.fail(err)
			if err != nil || !yield(piece) {
				return
			}
		}
	}
}

func (r *reader) haveAllFinalized() bool {
	for piece := range r.pieces(r.members, mem.SizeOf[member]()) {
		if r.job.State(mem.As[member](piece).rank) != job.Finalized {
			return false
		}
	}
	return true
}

// A moment is the time of a reading, and the length of a tick in nanoseconds.
type moment struct {
	now  uint64
	rate float64
}

func (m moment) duration(ticks float64) time.Duration { return time.Duration(max(ticks, 0) * m.rate) }

func (m moment) between(from, to uint64) time.Duration { return m.duration(float64(int64(to - from))) }

func (r *reader) read(isComplete bool) *profile.Profile {
	sum, at := profile.NewSum(r.job.Size()), moment{ticks.Now(), r.clock.Rate()}
	for piece := range r.pieces(r.members, mem.SizeOf[member]()) {
		r.addMember(sum, mem.As[member](piece), at)
	}
	ledgers, err := r.ledgers.All()
	r.fail(err)
	for _, l := range ledgers {
		for rank := range l.Accounts {
			sum.AddTraffic(l.Rank, rank, l.Accounts[rank].Calls.Load(), l.Accounts[rank].Bytes.Load())
		}
	}
	p := sum.Profile()
	p.Complete, p.Missed = isComplete && r.failure == nil, r.desk.Missed.Load()
	return p
}

func (r *reader) addMember(sum *profile.Sum, m *member, at moment) {
	pe := profile.PE{Rank: m.rank, Elapsed: at.between(m.began, at.now)}
	if ended := m.ended.Load(); ended != 0 && r.job.State(m.rank) == job.Finalized {
		pe.Elapsed = at.between(m.began, ended)
	}
	sites := map[string]*profile.Site{}
	for book := range r.pieces(&m.books, bookSize(r.job)) {
		pe.Threads++
		for rank, a := range accountsOf(r.job, book) {
			sum.AddTraffic(m.rank, rank, a.Calls, a.BytesOut)
			sum.AddTraffic(rank, m.rank, 0, a.BytesIn)
		}
		for piece := range r.pieces(&mem.As[Book](book).Tallies, mem.SizeOf[Tally]()) {
			t := *mem.As[Tally](piece)
			if t.Calls == 0 {
				continue
			}
			s := r.siteOf(t.Site)
			if sites[s.key] == nil {
				sites[s.key] = &profile.Site{Site: s.Site}
			}
			t.addTo(sites[s.key], at)
			if t.Since != 0 {
				pe.Unfinished = s.Call
			}
		}
	}
	for key, s := range sites {
		sum.AddSite(key, s.Of(m.rank))
		pe.Calls += s.Calls
		if s.IsSetup() {
			pe.Setup += s.Time
		} else {
			pe.Moving, pe.Waiting = pe.Moving+s.Time-s.Waiting, pe.Waiting+s.Waiting
		}
	}
	sum.AddPE(pe)
}

func (r *reader) siteOf(id site.ID) *keyedSite {
	if r.sites[id] == nil {
		s, err := r.resolver.Resolve(id)
		r.fail(err)
		r.sites[id] = &keyedSite{s, s.Key()}
	}
	return r.sites[id]
}

func (t *Tally) addTo(s *profile.Site, at moment) {
	// The calls since the last sample are taken to be like those before.
	estimated := at.duration(float64(t.Estimated) * float64(t.Calls) / float64(max(t.Accounted, 1)))
	took := at.duration(float64(t.Time)) + estimated
	if t.Since != 0 {
		took += at.between(t.Since, at.now)
	}
	s.Calls += t.Calls
	s.Bytes += t.Bytes
	s.Time += took
	s.Estimated += estimated
	if s.Waits() {
		s.Waiting += max(took-time.Duration(t.Moving), 0)
	}
	if t.Walked > 0 {
		s.Guessed += t.Calls - min(t.Walked, t.Calls)
	}
}
