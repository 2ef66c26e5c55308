package notation

import (
	"errors"
	"slices"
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

// Times reads times in the common forms. It tries first those that it read last, which changes no result.
type Times struct {
	Zone  *time.Location // of a time that gives none
	forms []form         // from the latest
}

// Parse reads one time.
func (p *Times) Parse(s string) (time.Time, error) {
	if p.forms == nil {
		p.forms = slices.Clone(forms())
	}
	if rest, isUTC := strings.CutSuffix(s, " UTC"); isUTC { // as Go and BigQuery write it
		s = strings.TrimSuffix(rest, " +0000") + "Z"
	}
	for i, f := range p.forms {
		t, err := time.ParseInLocation(f.layout, s, p.Zone)
		if err != nil {
			continue
		} else if i > 0 {
			copy(p.forms[1:], p.forms[:i])
			p.forms[0] = f
		}
		if f.rival != "" {
			if other, err := time.ParseInLocation(f.rival, s, p.Zone); err == nil && !other.Equal(t) {
				return time.Time{}, ErrAmbiguousDate
			}
		}
		return t, nil
	}
	return time.Time{}, ErrTime
}

// Duration reads a duration as Go writes it.
func Duration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil {
		return 0, errors.New("is not a duration such as 1h30m")
	}
	return d, nil
}
