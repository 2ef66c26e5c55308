package notation

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

// shown returns a value, or the second word of its error.
func shown(value any, err error) string {
	if err != nil {
		return strings.Fields(err.Error())[1]
	}
	return fmt.Sprint(value)
}

// floats has the results for LikelyPoint, Unknown, Point and Comma.
var floats = map[string]string{
	"1.5": "1.5 1.5 1.5 not", "1,5": "1.5 1.5 not 1.5", "-1.234": "-1.234 ambiguous: -1.234 -1234", "123,456": "ambiguous: ambiguous: 123456 123.456",
	"0,123": "0.123 0.123 not 0.123", "1234,567": "1234.567 1234.567 not 1234.567", "1,234.5": "1234.5 1234.5 1234.5 not", "1.234,5": "1234.5 1234.5 not 1234.5",
	"1,000,000": "1e+06 1e+06 1e+06 not", "1'234.5": "1234.5 1234.5 1234.5 not", "1 234,567": "1234.567 1234.567 not 1234.567", "1,234E+03": "1234 1234 not 1234",
	"NaN": "NaN NaN NaN NaN", "1e999": "out out out out", "1,234,56": "not not not not", "1 2": "not not not not", "0x1p2": "not not not not", "+-1": "not not not not",
}

func TestFloats(t *testing.T) {
	for text, want := range floats {
		var got []string
		for d := range Comma + 1 {
			var x float64
			err := d.SetFloat(reflect.ValueOf(&x).Elem(), text)
			got = append(got, shown(x, err))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func TestIntegers(t *testing.T) {
	for text, want := range map[string]string{
		"007": "7", "+7": "7", "-0": "0", "12.00": "12", "1.2E+01": "12", "1,000,000": "1000000", "18446744073709551615": "18446744073709551615",
		"1.000": "ambiguous:", "1,000": "ambiguous:", "1.5": "not", "1.23457E+11": "not", "-1": "out", "18446744073709551616": "out", ".": "not",
	} {
		var n uint64
		err := LikelyPoint.SetInteger(reflect.ValueOf(&n).Elem(), text)
		if got := shown(n, err); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// FuzzIntegersAreExact compares with package big, once the marks between groups are gone.
func FuzzIntegersAreExact(f *testing.F) {
	for text := range floats {
		f.Add(text)
	}
	marks := strings.NewReplacer(",", "", " ", "", "'", "", "\u2019", "", "\u00a0", "", "\u202f", "", "\u2212", "-")
	f.Fuzz(func(t *testing.T, text string) {
		var n int64
		if Point.SetInteger(reflect.ValueOf(&n).Elem(), text) != nil {
			return
		}
		want, _, err := big.ParseFloat(marks.Replace(text), 10, 1000, big.ToNearestEven)
		if err == nil && want.Cmp(new(big.Float).SetInt64(n)) != 0 || err != nil && n != 0 {
			t.Errorf("got %d, want %v", n, cmp.Or[any](err, want))
		}
	})
}

var times = map[string]string{
	"2026-04-03": "2026-04-03T00:00:00+01:00", "2026-04-03 10:20:30.5": "2026-04-03T10:20:30.5+01:00", "2026-04-03T10:20:30Z": "2026-04-03T10:20:30Z",
	"2026-04-03 10:20:30+0530": "2026-04-03T10:20:30+05:30", "2026-04-03 10:20:30 +0000 UTC": "2026-04-03T10:20:30Z", "Apr 3, 2026": "2026-04-03T00:00:00+01:00",
	"13.04.2026": "2026-04-13T00:00:00+01:00", "4/13/2026 1:05 PM": "2026-04-13T13:05:00+01:00", "4/4/2026": "2026-04-04T00:00:00+01:00",
	"03/04/2026": "ambiguous:", "3.4.2026 10:20": "ambiguous:", "03/04/26": "not", "2026-02-30": "not", "2026-04-03 10:20:30 IST": "not", "46115": "not", "": "not",
}

func parse(texts ...string) (result string) {
	p := Times{Zone: time.FixedZone("", 3600)}
	for _, text := range texts {
		t, err := p.Parse(text)
		result = shown(t.Format(time.RFC3339Nano), err)
	}
	return result
}

func TestTimes(t *testing.T) {
	for text, want := range times {
		if got := parse(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// FuzzAnEarlierTimeChangesNothing matters since a share may begin at any row.
func FuzzAnEarlierTimeChangesNothing(f *testing.F) {
	for text := range times {
		f.Add("13/04/2026", text)
		f.Add(text, "03/04/2026")
	}
	f.Fuzz(func(t *testing.T, earlier, text string) {
		if got, want := parse(earlier, text), parse(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
