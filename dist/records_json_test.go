package dist_test

import (
	"testing"
	"time"

	"github.com/farside/farside/dist"
)

type event struct {
	UserID int
	Tags   []string
	At     time.Time
	Day    time.Time `json:"day,format:'2/1/2006'"`
	Where  *struct{ Floor int8 }
}

func TestJSONLinesAsPeopleSaveThem(t *testing.T) {
	day := time.Date(2026, 4, 3, 0, 0, 0, 0, time.UTC)
	for _, line := range []string{
		`{"UserID":12,"Tags":["é"],"At":"2026-04-03T00:00:00Z","day":"3/4/2026"}`,
		` { "user_id": 12.0, "tags": ["\u00e9"], "at": "2026-04-03 00:00", "where": null, "other": {}, "day": "03/04/2026" } `,
		"\ufeff{\"userId\":1.2e1,\"tags\":[\"\xe9\"],\"at\":\"3 Apr 2026\",\"day\":\"3/4/2026\"}",
	} {
		full := event{12, []string{"é"}, day, day, nil}
		wantRecords(t, dist.JSONLines[event], line+"\r\n\r\n{}\n"+line, full, event{}, full)
	}
	wantRecords[any](t, dist.JSONLines[any], "null\n1\n[true]\n", nil, 1.0, []any{true})
}

func TestJSONLinesKeepAFormatBesideOtherNotations(t *testing.T) {
	type record struct {
		ID   time.Month // an integer with methods
		Day  *time.Time `json:"day,format:'2006-02-01'"`
		At   time.Time
		Took time.Duration
		Name string `json:"first name"`
	}
	want := record{1000, new(time.Date(2026, 4, 3, 0, 0, 0, 0, time.UTC)), time.Date(2026, 4, 13, 0, 0, 0, 0, time.UTC), 0, "a"}
	slow := want
	slow.Took = 90 * time.Second
	wantRecords(t, dist.JSONLines[record], `{"id":1000,"day":"2026-03-04","at":"2026-04-13T00:00:00Z","First Name":"a"}
{"id":1000.0,"day":"2026-03-04","at":"13\/04\/2026","took":null,"first name":"a"}
{"id":1e3,"day":"2026-03-04","at":"2026-04-13 00:00:00","took":"1m30s","first name":"a","I D":7}
`, want, want, slow)
	type timed struct {
		N    int
		Took time.Duration `json:",format:sec"`
	}
	wantRecords(t, dist.JSONLines[timed], `{"n":1.0,"took":2}`+"\n"+`{"took":2}`, timed{1, 2 * time.Second}, timed{0, 2 * time.Second})
	wantCause(t, dist.JSONLines[record], `{"took":90}`, `in:1: column 9: field "took": 90 is not a duration such as 1h30m; give its format in the field's tag, such as format:sec`)
}

func TestAnEarlierJSONLineChangesNothing(t *testing.T) {
	type record struct {
		N     uint64
		At    time.Time
		Bytes []byte
		Any   any
		Times map[int]*time.Time
	}
	const line = `{"n":18446744073709551615,"at":"2026-04-13T00:00:00+00:00","bytes":"AQI=","any":[1,{"a":null}],"times":{"1":null,"2":"2026-04-13T00:00:00+02:00"}}` + "\n"
	want, _ := recordsOf(t, layout{Size: 1}, dist.JSONLines[record], writeText(t.TempDir()+"/in", line))
	wantRecords(t, dist.JSONLines[record], `{"n":1.0}`+"\n"+line, record{N: 1}, want[0])
}

func TestJSONLinesErrors(t *testing.T) {
	for line, want := range map[string]string{
		`{"userid": "12"}`:          `column 12: field "userid": "12" does not fit the type int`,
		`{"userid": 1.5}`:           `column 12: field "userid": 1.5 is not a whole number`,
		`{"where":{"floor": 300}}`:  `column 20: field "where/floor": 300 is out of range for int8`,
		`{"tags": ["a", {"b": 1}]}`: `column 16: field "tags/1": {"b": 1} does not fit the type string`,
		`{"at": "03/04/2026"}`:      `column 8: field "at": "03/04/2026" is ambiguous`,
		`{"at": 5}`:                 `column 8: field "at": 5 is not a date or time in a known form; give its format`,
		`{"userid": 1.2e18}`:        `column 12: field "userid": 1.2e18 does not give all its digits`,
		`{"day": "04/13/2026"}`:     `column 9: field "day": "04/13/2026" is not a time in the layout "2/1/2006"`,
		`{"day": "13/13/2026"}`:     `column 9: field "day": "13/13/2026" is not a time in the layout "2/1/2006"`,
		`{"userid":1,"user_id":2}`:  `column 13: field "user_id": duplicate object member name`,
		`{"userid":1`:               `column 12: the line ends within a value`,
		`{},`:                       `column 3: invalid character ','`,
		`[{}]`:                      `column 1: [{}] is an array, but each line must hold one dist_test.event`,
		`null`:                      `column 1: null is not a record`,
		"{\"a\":\"\x83\x41\"}":      `column 7: the line is neither UTF-8 nor Western text`,
	} {
		wantCause(t, dist.JSONLines[event], "{}\n"+line+"\n{}\n", "in:2: "+want)
	}
}
