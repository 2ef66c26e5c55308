package report

import "github.com/farside/farside/internal/observe/profile"

func summaryOf(p *profile.Profile) *Summary {
	s := newSummary()
	s.isProfile, s.isIncomplete, s.missed, s.start, s.sites = true, !p.Complete, p.Missed, 0, p.Sites
	s.include(p.Size - 1)
	for _, given := range p.PEs {
		s.pes[given.Rank] = pe{
			isRecorded: true, calls: given.Calls, end: microseconds(given.Elapsed), hasThreads: given.Threads > 1, unfinished: printable(given.Unfinished),
			inCalls: [activities]float64{moving: microseconds(given.Moving), waiting: microseconds(given.Waiting), managing: microseconds(given.Setup)},
		}
		s.end = max(s.end, microseconds(given.Elapsed))
	}
	for rank := range s.pes {
		s.pes[rank].sent, s.pes[rank].received = float64(p.Sent[rank]), float64(p.Received[rank])
	}
	for _, f := range p.Traffic {
		from, to := f.From*p.Group()/s.traffic.group, f.To*p.Group()/s.traffic.group
		s.traffic.calls[from][to] += float64(f.Calls)
		s.traffic.bytes[from][to] += float64(f.Bytes)
	}
	for i := range p.Sites {
		s.addSite(&p.Sites[i])
	}
	return s
}

func (s *Summary) addSite(site *profile.Site) {
	kind, total := categories[site.Category], s.total([]byte(site.Call))
	s.calls += site.Calls
	total.calls += site.Calls
	total.time += microseconds(site.Time)
	if kind == nil || !kind.isMessage {
		site.Bytes = 0
	}
	if site.Bytes == 0 {
		return
	}
	total.bytes += float64(site.Bytes)
	s.addMessages(site.Bytes/max(site.Calls, 1), site.Calls)
	if kind.activity == moving {
		s.directBytes += float64(site.Bytes)
	} else {
		s.collectiveBytes += float64(site.Bytes)
	}
}
