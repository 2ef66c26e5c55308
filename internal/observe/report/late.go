package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/farside/farside/internal/observe/profile"
)

// A delay is a collective for which some PEs came late.
type delay struct {
	site *profile.Site
	late []profile.Latecomer // the latest first
}

// meetings returns the sites of collectives. PEs may come to one by several lines, as in the branches of an if.
// So sites count as the costliest of them if they make one call equally often, and together have all PEs.
func (s *Summary) meetings() (all []*profile.Site) {
	var groups [][]*profile.Site
	places := map[string]int{}
	for i := range s.sites {
		site := &s.sites[i]
		switch {
		case len(site.Least) == 0 || site.PEs == 0:
		case site.PEs >= len(s.pes):
			all = append(all, site)
		default:
			key := fmt.Sprint(site.Call, " ", site.Calls/uint64(site.PEs))
			if _, isKnown := places[key]; !isKnown {
				places[key], groups = len(groups), append(groups, nil)
			}
			groups[places[key]] = append(groups[places[key]], site)
		}
	}
	for _, sites := range groups {
		sum := profile.NewSum(0)
		for _, site := range sites {
			sum.AddSite("", *site)
		}
		if whole := &sum.Profile().Sites[0]; whole.PEs == len(s.pes) {
			sites = []*profile.Site{whole}
		}
		all = append(all, sites...)
	}
	return all
}

// delays returns the longest first.
func (s *Summary) delays() (all []delay) {
	for _, site := range s.meetings() {
		if late := s.latecomers(site); len(late) > 0 {
			all = append(all, delay{site, late})
		}
	}
	slices.SortStableFunc(all, func(a, b delay) int { return cmp.Compare(b.late[0].By, a.late[0].By) })
	return all
}

// A PE counts as late from the first of these shares of the job's time, and makes the findings from the second.
const lateFrom, veryLateFrom = 0.02, 0.05

// leastDelay, in microseconds, is more than a PE takes to wake.
const leastDelay = 1000

// latecomers leaves out what may be chance. To count, a PE must account for a third of
// a member's mean wait, and for half as much as the latest PE.
func (s *Summary) latecomers(site *profile.Site) []profile.Latecomer {
	late := site.Late()
	slices.SortStableFunc(late, func(a, b profile.Latecomer) int { return cmp.Compare(b.By, a.By) })
	if len(late) == 0 {
		return nil
	}
	least := max(ratio(microseconds(site.Waited(site.Totals)), float64(site.PEs))/3, microseconds(late[0].By)/2, lateFrom*s.duration(), leastDelay)
	return slices.DeleteFunc(late, func(l profile.Latecomer) bool { return microseconds(l.By) < least })
}

// who names the first few PEs. If all that the site lists came late, there may be others.
func (d delay) who() string {
	const shown = 4
	var ranks []string
	for _, l := range d.late[:min(shown, len(d.late))] {
		ranks = append(ranks, fmt.Sprint(l.Rank))
	}
	list := strings.Join(ranks, ", ")
	switch more := len(d.late) - shown; {
	case len(d.late) == 1:
		return "PE " + list
	case more <= 0:
		return "PEs " + list
	case len(d.late) == len(d.site.Least):
		return fmt.Sprintf("PEs %s and at least %d more", list, more)
	default:
		return fmt.Sprintf("PEs %s and %d more", list, more)
	}
}

func (s *Summary) lateFinding() string {
	delays := s.delays()
	if len(delays) == 0 || microseconds(delays[0].late[0].By) < veryLateFrom*s.duration() {
		return ""
	}
	d, where := delays[0], ""
	if stack := d.site.Stack; len(stack) > 0 {
		where = " at " + s.namer().place(stack[0]).Line
	}
	return fmt.Sprintf("%s for %s%s, by %s in all (%s of the job)", d.who(), shorten(d.site.Call), where,
		formatDuration(d.late[0].By), formatShare(min(ratio(microseconds(d.late[0].By), s.duration()), 1)))
}

type lateRow struct {
	Places                       []place
	Call, Who, By, Each, Waiting string
}

func (s *Summary) lateRows(n int) (rows []lateRow) {
	delays, names := s.delays(), s.namer()
	for _, d := range delays[:min(n, len(delays))] {
		latest := d.late[0]
		calls := d.site.Least[slices.IndexFunc(d.site.Least, func(share profile.Share) bool { return share.Rank == latest.Rank })].Calls
		rows = append(rows, lateRow{
			names.places(d.site.Stack), shorten(d.site.Call), d.who(), formatDuration(latest.By),
			formatTime(ratio(microseconds(latest.By), float64(calls))), formatDuration(d.site.Waited(d.site.Totals)),
		})
	}
	return rows
}
