package profile

import (
	"cmp"
	"fmt"
	"slices"
)

// A Sum adds up the totals of a job's PEs or hosts.
type Sum struct {
	profile Profile
	group   int
	places  map[string]int // in profile.Sites, by key
	flows   map[[2]int]*Flow
	has     []bool // by rank
}

// NewSum returns the sum of nothing, for a job of so many PEs.
func NewSum(size int) *Sum {
	p := Profile{Size: size, Complete: true, Sent: make([]uint64, size), Received: make([]uint64, size)}
	return &Sum{profile: p, group: p.Group(), places: map[string]int{}, flows: map[[2]int]*Flow{}, has: make([]bool, size)}
}

// Add adds the profile of other PEs of the same job.
func (s *Sum) Add(p *Profile) error {
	if p.Size != s.profile.Size {
		return fmt.Errorf("it is of a job of %d PEs, not %d", p.Size, s.profile.Size)
	}
	for _, pe := range p.PEs {
		if s.has[pe.Rank] {
			return fmt.Errorf("it has PE %d, as another profile does", pe.Rank)
		}
		s.AddPE(pe)
	}
	for i := range p.Sites {
		s.AddSite(p.Sites[i].Key(), p.Sites[i])
	}
	for rank := range p.Size {
		s.profile.Sent[rank] += p.Sent[rank]
		s.profile.Received[rank] += p.Received[rank]
	}
	for _, f := range p.Traffic {
		s.addFlow(f)
	}
	s.profile.Complete = s.profile.Complete && p.Complete
	s.profile.Missed += p.Missed
	return nil
}

// AddPE adds a PE that the sum lacks.
func (s *Sum) AddPE(pe PE) {
	s.has[pe.Rank] = true
	s.profile.PEs = append(s.profile.PEs, pe)
}

// AddSite adds the totals of some PEs, which the sum lacks, at the site with that key.
func (s *Sum) AddSite(key string, more Site) {
	place, known := s.places[key]
	if !known {
		place = len(s.profile.Sites)
		s.places[key], s.profile.Sites = place, append(s.profile.Sites, Site{Site: more.Site})
	}
	s.profile.Sites[place].merge(more)
}

// Of returns the site as one whose totals are all of one PE's calls there.
func (s Site) Of(rank int) Site {
	s.PEs, s.Most = 1, []Share{{rank, s.Totals}}
	if s.IsCollective() {
		s.Least = s.Most
	}
	return s
}

func (s *Site) merge(more Site) {
	s.add(more.Totals)
	s.Estimated += more.Estimated
	s.Guessed += more.Guessed
	s.PEs += more.PEs
	s.Most = firstShares(s.Most, more.Most, func(a, b Share) int { return cmp.Compare(b.Time, a.Time) })
	s.Least = firstShares(s.Least, more.Least, func(a, b Share) int { return cmp.Compare(s.meanWait(a.Totals), s.meanWait(b.Totals)) })
}

func firstShares(shares, more []Share, compare func(a, b Share) int) []Share {
	shares = append(shares, more...)
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(compare(a, b), cmp.Compare(a.Rank, b.Rank)) })
	return shares[:min(len(shares), mostShares)]
}

// AddTraffic adds calls that one PE made on another, and bytes that went the same way.
func (s *Sum) AddTraffic(from, to int, calls, bytes uint64) {
	if from != to {
		s.profile.Sent[from] += bytes
		s.profile.Received[to] += bytes
	}
	s.addFlow(Flow{from / s.group, to / s.group, calls, bytes})
}

func (s *Sum) addFlow(more Flow) {
	if more.Calls == 0 && more.Bytes == 0 {
		return
	}
	f := s.flows[[2]int{more.From, more.To}]
	if f == nil {
		f = &Flow{From: more.From, To: more.To}
		s.flows[[2]int{f.From, f.To}] = f
	}
	f.Calls += more.Calls
	f.Bytes += more.Bytes
}

// Profile returns the sum, with the costliest sites first. Nothing may be added afterwards.
func (s *Sum) Profile() *Profile {
	p := &s.profile
	for _, f := range s.flows {
		p.Traffic = append(p.Traffic, *f)
	}
	slices.SortFunc(p.Traffic, func(a, b Flow) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	slices.SortFunc(p.PEs, func(a, b PE) int { return cmp.Compare(a.Rank, b.Rank) })
	slices.SortFunc(p.Sites, byCost)
	if len(p.Sites) > mostSites {
		p.Sites = slices.SortedFunc(slices.Values(append(withoutStacks(p.Sites[mostSites:]), p.Sites[:mostSites]...)), byCost)
	}
	return p
}

func byCost(a, b Site) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Call, b.Call))
}

// withoutStacks makes one site of all that have the same call. Which PEs made the calls is lost.
func withoutStacks(sites []Site) []Site {
	sum := NewSum(1)
	for _, s := range sites {
		s.Stack, s.PEs, s.Most, s.Least = nil, 0, nil, nil
		sum.AddSite(s.Key(), s)
	}
	return sum.profile.Sites
}
