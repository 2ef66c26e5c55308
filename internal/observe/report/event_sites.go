package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
)

// A traceSite is a site as the events name it. Several may have one stack.
type traceSite struct {
	id   float64
	call *callTotal
	kind *category
}

type shareKey struct {
	traceSite
	rank int
}

// A share is what one PE did at a site.
type share struct{ calls, bytes, time float64 }

func (t *traces) defineSite(e *event) error {
	var stack []site.Frame
	switch {
	case !(e.site > 0):
		return errors.New("has no number as its id")
	case len(e.stack) > 0 && json.Unmarshal(e.stack, &stack) != nil:
		return errors.New("has no list of frames as its stack")
	case len(t.stacks) == maxSites:
		return fmt.Errorf("makes more than %d sites", maxSites)
	}
	t.stacks[e.site] = stack
	return nil
}

func (t *traces) addToSite(e *event, call *callTotal, kind *category, bytes float64) error {
	key := shareKey{traceSite{e.site, call, kind}, int(e.pe)}
	s := t.shares[key]
	if s == nil {
		if len(t.shares) == maxShares {
			return fmt.Errorf("makes more than %d pairs of a site and a PE", maxShares)
		}
		s = new(share)
		t.shares[key] = s
	}
	s.add(share{float64(e.calls()), bytes, e.duration})
	return nil
}

func (s *share) add(more share) {
	s.calls += more.calls
	s.bytes += more.bytes
	s.time += more.time
}

// sumSites returns the sites as a profile would have them, so that the rest of the report is the same for both.
func (t *traces) sumSites() []profile.Site {
	type merged struct {
		site.Site
		byRank map[int]*share
	}
	byKey, byID := map[string]*merged{}, map[traceSite]*merged{}
	for key, s := range t.shares {
		m := byID[key.traceSite]
		if m == nil {
			where := site.Site{Call: key.call.name, Category: key.kind.name, Stack: t.stacks[key.id]}
			m = cmp.Or(byKey[where.Key()], &merged{where, map[int]*share{}})
			byKey[where.Key()], byID[key.traceSite] = m, m
		}
		if earlier := m.byRank[key.rank]; earlier != nil {
			s.add(*earlier)
		}
		m.byRank[key.rank] = s
	}
	sum := profile.NewSum(0)
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		for rank, s := range byKey[key].byRank {
			sum.AddSite(key, s.asSite(byKey[key].Site, rank))
		}
	}
	return sum.Profile().Sites
}

// asSite takes all of a collective's time for waiting, as an event does not divide it.
func (s *share) asSite(where site.Site, rank int) profile.Site {
	totals := profile.Totals{Calls: uint64(s.calls), Bytes: uint64(s.bytes), Time: time.Duration(min(s.time*1000+0.5, maxNumber))}
	if categories[where.Category].activity == waiting {
		totals.Waiting = totals.Time
	}
	return profile.Site{Site: where, Totals: totals}.Of(rank)
}
