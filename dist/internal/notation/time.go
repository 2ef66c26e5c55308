package notation

import (
	"errors"
	"strings"
	"sync"
	"time"
)

var (
	// ErrAmbiguousDate is the error for 03/04/2026.
	ErrAmbiguousDate = errors.New("is ambiguous: the day or the month may come first")
	// ErrTime is the error for a text in none of the forms that Times knows.
	ErrTime = errors.New("is not a date or time in a known form")
)

// A form is a layout, and the one with day and month swapped if people write that too.
type form struct{ layout, rival string }

var dates = []form{
	{layout: "2006-1-2"}, {layout: "2006/1/2"}, {layout: "2006.1.2"},
	{"2/1/2006", "1/2/2006"}, {"1/2/2006", "2/1/2006"}, {"2.1.2006", "1.2.2006"}, {"1.2.2006", "2.1.2006"}, {"2-1-2006", "1-2-2006"}, {"1-2-2006", "2-1-2006"},
	{layout: "2 Jan 2006"}, {layout: "2-Jan-2006"}, {layout: "2 January 2006"}, {layout: "Jan 2, 2006"}, {layout: "January 2, 2006"},
}

// clocks may follow a date. Seconds may have a fraction. The name of a zone will not do, as several zones share one.
var clocks = []string{
	"", " 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM",
	" 15:04:05Z07:00", "T15:04:05Z07:00", " 15:04:05Z0700", "T15:04:05Z0700", " 15:04:05Z07", "T15:04:05Z07",
	" 15:04Z07:00", "T15:04Z07:00", " 15:04:05 Z07:00", " 15:04:05 Z0700",
}

var forms = sync.OnceValue(func() []form {
	all := []form{{layout: time.RFC3339}} // for which package time has a fast path
	for _, clock := range clocks {
		for _, date := range dates {
			if date.rival != "" {
				date.rival += clock
			}
			all = append(all, form{date.layout + clock, date.rival})
		}
	}
	return all
})

// Times reads times in the common forms. It tries first the form that it read last, which changes no result.
type Times struct {
	Zone *time.Location // of a time that gives none
	last form
}

// Parse reads one time.
func (p *Times) Parse(s string) (time.Time, error) {
	t, err := time.ParseInLocation(p.last.layout, s, p.Zone)
	if err != nil || s == "" {
		return p.search(s)
	} else if p.last.rival != "" {
		if other, err := time.ParseInLocation(p.last.rival, s, p.Zone); err == nil && !other.Equal(t) {
			return time.Time{}, ErrAmbiguousDate
		}
	}
	return t, nil
}

// search finds the form of a time.
func (p *Times) search(s string) (time.Time, error) {
	if rest, isUTC := strings.CutSuffix(s, " UTC"); isUTC { // as Go and BigQuery write it
		return p.Parse(strings.TrimSuffix(rest, " +0000") + "Z")
	}
	for _, f := range forms() {
		if _, err := time.Parse(f.layout, s); err == nil {
			p.last = f
			return p.Parse(s)
		}
	}
	return time.Time{}, ErrTime
}
