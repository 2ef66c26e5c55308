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

func TestJSONLinesErrors(t *testing.T) {
	for line, want := range map[string]string{
		`{"userid": "12"}`:          `column 12: field "userid": "12" does not fit the type int`,
		`{"userid": 1.5}`:           `column 12: field "userid": 1.5 does not fit the type int`,
		`{"where":{"floor": 300}}`:  `column 20: field "where/floor": 300 does not fit the type int8`,
		`{"tags": ["a", {"b": 1}]}`: `column 16: field "tags/1": {"b": 1} does not fit the type string`,
		`{"at": "03/04/2026"}`:      `column 8: field "at": "03/04/2026" is ambiguous`,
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
