package jsonline

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/farside/farside/dist/internal/notation"
	"github.com/farside/farside/internal/base/mem"
)

// A refusal is an error that goes on from the value, as those of package notation do.
type refusal struct{ error }

// otherNotations reads times, durations and integers in the forms that the library refuses. Where that takes a value, both give the same.
// To cover integers of every type, all must look at every value, which is slow. So common has only the usual types.
func otherNotations() (common, all json.Options) {
	times := &notation.Times{Zone: time.UTC}
	usual := json.JoinUnmarshalers(
		textsOf(func(text string) (time.Time, error) { return parseTime(times, text) }, "format:'2/1/2006' or format:unix"),
		textsOf(notation.Duration, "format:sec, format:nano or format:iso8601"),
		json.UnmarshalFromFunc(unmarshalInteger[*int]),
		json.UnmarshalFromFunc(unmarshalInteger[*int64]),
	)
	return json.WithUnmarshalers(usual), json.WithUnmarshalers(json.JoinUnmarshalers(usual, json.UnmarshalFromFunc(unmarshalInteger[any])))
}

// textsOf leaves a field whose tag gives a format to the library.
func textsOf[T any](parse func(string) (T, error), formats string) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(tokens *jsontext.Decoder, p *T) error {
		if hasFormat(tokens) {
			return errors.ErrUnsupported
		}
		token, err := tokens.ReadValue()
		if err != nil || token.Kind() == 'n' {
			return err
		}
		text, _ := jsontext.AppendUnquote(nil, token) // empty, and so refused, unless it is a string
		if *p, err = parse(mem.String(text)); err != nil {
			return refusal{fmt.Errorf("%w; give its format in the field's tag, such as %s", err, formats)}
		}
		return nil
	})
}

// formatField is where the library's options hold the format of the field being read. It has no call that tells.
var formatField, hasFormatField = reflect.TypeOf(new(jsontext.Decoder).Options()).Elem().FieldByName("Format")

// hasFormat would rather have values refused than misread, should a later library hide the format.
func hasFormat(tokens *jsontext.Decoder) bool {
	return !hasFormatField || !reflect.ValueOf(tokens.Options()).Elem().FieldByIndex(formatField.Index).IsZero()
}

func parseTime(times *notation.Times, text string) (t time.Time, err error) {
	// The library's way comes first, as it may give the same instant another location.
	const date = len(time.DateOnly)
	if len(text) > len(time.DateTime) && text[date] == 'T' && t.UnmarshalText([]byte(text)) == nil {
		return t, nil
	}
	return times.Parse(text)
}

// unmarshalInteger also takes 12.0, which pandas writes in a column with gaps, and 1e3.
func unmarshalInteger[P any](tokens *jsontext.Decoder, pointer P) error {
	const exact = 1 << 53 // from here on, the writer's float may have rounded the number
	switch any(pointer).(type) {
	case json.Unmarshaler, json.UnmarshalerFrom, encoding.TextUnmarshaler, *time.Duration:
		return errors.ErrUnsupported
	}
	v := reflect.ValueOf(pointer).Elem()
	if !v.CanInt() && !v.CanUint() || tokens.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	token, err := tokens.ReadValue()
	if err != nil {
		return err
	}
	text := mem.String(token)
	if err = notation.Point.SetInteger(v, text); errors.Is(err, notation.ErrRounded) {
		if x, _ := strconv.ParseFloat(text, 64); math.Abs(x) < exact {
			err = notation.Point.SetInteger(v, strconv.FormatFloat(x, 'f', 0, 64))
		}
	}
	if err != nil {
		return refusal{err}
	}
	return nil
}
