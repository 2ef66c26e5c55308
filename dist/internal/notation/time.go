package notation

import (
	"errors"
	"strings"
	"time"
)

var (
	// ErrAmbiguousDate is the error for 03/04/2026.
	ErrAmbiguousDate = errors.New("is ambiguous: the day or the month may come first")
	// ErrTime is the error for a text in none of the forms that Times knows.
	ErrTime = errors.New("is not a date or time in a known form")
)

// dates are layouts. Where there are two, a text may fit both.
var dates = [][]string{
	{"2006-1-2"}, {"2006/1/2"}, {"2006.1.2"}, {"2/1/2006", "1/2/2006"}, {"2.1.2006", "1.2.2006"}, {"2-1-2006", "1-2-2006"},
	{"2 Jan 2006"}, {"2-Jan-2006"}, {"2 January 2006"}, {"Jan 2, 2006"}, {"January 2, 2006"},
}

// clocks may follow a date. Seconds may have a fraction.
var clocks = []string{
	"", " 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM", " 15:04:05 UTC",
	" 15:04:05Z07:00", "T15:04:05Z07:00", " 15:04:05Z0700", "T15:04:05Z0700", " 15:04:05Z07", "T15:04:05Z07",
	" 15:04Z07:00", "T15:04Z07:00", " 15:04:05 Z07:00", " 15:04:05 Z0700", " 15:04:05 Z0700 MST",
}

// Times reads times in the common forms. It tries first the form that it read last, which changes no result.
type Times struct {
	Zone *time.Location // of a time that gives none
	last []string
}

var forms = func() [][]string {
	all := [][]string{{time.RFC3339}, {time.DateOnly}}
	for _, date := range dates {
		for _, clock := range clocks {
			var form []string
			for _, layout := range date {
				form = append(form, layout+clock)
			}
			all = append(all, form)
		}
	}
	return all
}()

// Parse reads one time.
func (p *Times) Parse(s string) (time.Time, error) {
	t, err := p.parseAs(p.last, s)
	for i := 0; errors.Is(err, ErrTime) && i < len(forms); i++ {
		p.last = forms[i]
		t, err = p.parseAs(p.last, s)
	}
	return t, err
}

func (p *Times) parseAs(form []string, s string) (found time.Time, err error) {
	err = ErrTime
	for _, layout := range form {
		zone := p.Zone
		if strings.HasSuffix(layout, "UTC") {
			zone = time.UTC
		}
		t, unfit := time.ParseInLocation(layout, s, zone)
		if unfit != nil {
			continue
		} else if err == nil && !t.Equal(found) {
			return time.Time{}, ErrAmbiguousDate
		}
		found, err = t, nil
	}
	return found, err
}
