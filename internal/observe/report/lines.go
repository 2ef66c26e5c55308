package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
)

// A line has the sites that make one call from one line, and differ in their callers.
type line struct {
	sites []*profile.Site // the costliest first
	cost
}

type cost struct {
	calls uint64
	bytes float64
	time  time.Duration
}

func (c *cost) add(s *profile.Site) {
	c.calls += s.Calls
	c.bytes += float64(s.Bytes)
	c.time += s.Time
}

// group merges the sites that have the same call and the same first frames. The costliest comes first.
func group(sites []*profile.Site, frames int) (lines []*line) {
	byKey := map[string]*line{}
	for _, s := range sites {
		key := site.Site{Call: s.Call, Stack: s.Stack[:min(frames, len(s.Stack))]}.Key()
		if byKey[key] == nil {
			byKey[key] = new(line)
			lines = append(lines, byKey[key])
		}
		byKey[key].sites = append(byKey[key].sites, s)
		byKey[key].add(s)
	}
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(b.time, a.time) })
	return lines
}

// A lineRow is a line, or the part of one that was reached through some callers.
type lineRow struct {
	Places                                []place
	Call, Calls, Time, Share, Mean, Bytes string
	Most                                  string  // the PE that spent far more time there than the others, if any
	Width                                 float64 // percent of the costliest
	Callers                               []lineRow
}

// foremost returns the first n lines, and also those with the most calls and the most bytes, as a few long waits can crowd these out.
func foremost(lines []*line, n int) (chosen []*line) {
	mostCalls := slices.MaxFunc(lines, func(a, b *line) int { return cmp.Compare(a.calls, b.calls) })
	mostBytes := slices.MaxFunc(lines, func(a, b *line) int { return cmp.Compare(a.bytes, b.bytes) })
	for i, l := range lines {
		if i < n || l == mostCalls || l == mostBytes {
			chosen = append(chosen, l)
		}
	}
	return chosen
}

// lineRows returns the foremost lines, each with its costliest callers. There are none if no call has a known line.
func (s *Summary) lineRows(n, callers int) (rows []lineRow) {
	if !slices.ContainsFunc(s.sites, func(site profile.Site) bool { return len(site.Stack) > 0 }) {
		return nil
	}
	sites, whole := make([]*profile.Site, len(s.sites)), s.allTime()
	for i := range sites {
		sites[i] = &s.sites[i]
	}
	lines, names := group(sites, 1), s.namer()
	row := func(l *line, places []place) lineRow {
		r := lineRow{
			Places: places, Call: shorten(l.sites[0].Call), Calls: formatCount(l.calls), Time: formatDuration(l.time),
			Share: formatSmallShare(ratio(microseconds(l.time), whole)), Mean: formatTime(ratio(microseconds(l.time), float64(l.calls))),
			Most: s.describeMost(l), Width: 100 * ratio(float64(l.time), float64(lines[0].time)),
		}
		if l.bytes > 0 {
			r.Bytes = formatBytes(l.bytes)
		}
		return r
	}
	for _, l := range foremost(lines, n) {
		r := row(l, names.places(l.commonStack()))
		for _, part := range l.parts(callers, lines[0].time/20) {
			r.Callers = append(r.Callers, row(part, names.places(part.commonStack()[len(r.Places):])))
		}
		rows = append(rows, r)
	}
	return rows
}

// commonStack returns the frames with which all of the line's sites start.
func (l *line) commonStack() []site.Frame {
	common := l.sites[0].Stack
	for _, s := range l.sites[1:] {
		n := 0
		for n < min(len(common), len(s.Stack)) && common[n] == s.Stack[n] {
			n++
		}
		common = common[:n]
	}
	return common
}

// parts divides a line at the first caller in which its sites differ, and returns up to n parts of at least some time.
func (l *line) parts(n int, least time.Duration) []*line {
	depth := len(l.commonStack())
	if depth == 0 {
		return nil
	}
	parts := slices.DeleteFunc(group(l.sites, depth+1), func(part *line) bool { return part.time < least || len(part.commonStack()) == depth })
	return parts[:min(n, len(parts))]
}

// describeMost goes by the few PEs that each site lists, so with several sites its share is a lower bound.
func (s *Summary) describeMost(l *line) string {
	times, top := map[int]time.Duration{}, 0
	for _, site := range l.sites {
		for _, share := range site.Most {
			times[share.Rank] += share.Time
			if times[share.Rank] > times[top] {
				top = share.Rank
			}
		}
	}
	share := ratio(float64(times[top]), float64(l.time))
	if twiceTheMean := 2 / float64(len(s.pes)); len(s.pes) == 1 || share < max(min(twiceTheMean, 0.9), noticeable) {
		return ""
	}
	return fmt.Sprintf("PE %d (%s)", top, formatShare(share))
}

// allTime returns the time of all PEs together, or of all their calls if threads make that more.
func (s *Summary) allTime() float64 {
	var elapsed, inCalls float64
	for i := range s.pes {
		elapsed += s.pes[i].end - s.pes[i].start
	}
	for _, total := range s.names {
		inCalls += total.time
	}
	return max(elapsed, inCalls)
}

func (s *Summary) linesFinding() string {
	var all, bare float64
	for i := range s.sites {
		site := &s.sites[i]
		all += float64(site.Time)
		if len(site.Stack) > 0 && site.Stack[0].File == "" {
			bare += float64(site.Time)
		}
	}
	if ratio(bare, all) < noticeable {
		return ""
	}
	return "some calls have an address in place of a line; compile with -g"
}
