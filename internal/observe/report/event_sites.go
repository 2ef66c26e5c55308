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
type share struct{ calls, guessed, bytes, time float64 }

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

// addToSite takes a call that has no site, as most of Java's have none, for one from where the PE last made that call.
func (t *traces) addToSite(e *event, call *callTotal, kind *category, bytes float64) error {
	key, more := shareKey{traceSite{0, call, kind}, int(e.pe)}, share{calls: float64(e.calls()), bytes: bytes, time: e.duration}
	if e.site != 0 {
		t.latest[key] = e.site
		key.id = e.site
	} else if key.id = t.latest[key]; key.id != 0 {
		more.guessed = more.calls
	}
	s := t.shares[key]
	if s == nil {
		if len(t.shares) == maxShares {
			return fmt.Errorf("makes more than %d pairs of a site and a PE", maxShares)
		}
		s = new(share)
		t.shares[key] = s
	}
	s.add(more)
	return nil
}

func (s *share) add(more share) {
	s.calls += more.calls
	s.guessed += more.guessed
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
	if where.Waits() {
		totals.Waiting = totals.Time
	}
	return profile.Site{Site: where, Totals: totals, Guessed: uint64(s.guessed)}.Of(rank)
}
