// Package jsonline decodes a line that holds one JSON value.
package jsonline

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/farside/farside/dist/internal/notation"
	"github.com/farside/farside/dist/internal/plaintext"
)

var strict = json.JoinOptions(json.MatchCaseInsensitiveNames(true), json.ExperimentalSupportFormatTag(true))

// A Decoder fills one record again and again.
type Decoder struct {
	record  any
	value   reflect.Value
	lenient json.Options
	source  bytes.Buffer
	tokens  jsontext.Decoder
}

// NewDecoder returns a decoder into the value at a pointer.
func NewDecoder(record any) *Decoder {
	times := notation.Times{Zone: time.UTC}
	others := json.JoinUnmarshalers(json.UnmarshalFromFunc(timeReader(&times)), json.UnmarshalFromFunc(readInteger))
	return &Decoder{record: record, value: reflect.ValueOf(record).Elem(), lenient: json.JoinOptions(strict, json.WithUnmarshalers(others))}
}

// Decode reports whether a line holds a record, and then has filled that in. An empty line holds none.
func (d *Decoder) Decode(line string) (isRecord bool, err error) {
	line = strings.TrimPrefix(line, plaintext.UTF8Mark) // as where files were joined
	switch strings.TrimSpace(line) {
	case "":
		return false, nil
	case "null":
		if d.value.Kind() == reflect.Struct {
			return false, errors.New("column 1: null is not a record")
		}
	}
	if d.decodeStrictly(line) {
		return true, nil
	}
	// What only some files need would slow all down, so it is a second try.
	text, err := notation.UTF8(line)
	if err != nil {
		return false, fmt.Errorf("column %d: the line %w", firstInvalid(line)+1, err)
	}
	d.value.SetZero()
	if err := json.Unmarshal([]byte(text), d.record, d.lenient); err != nil {
		return false, explain(text, err)
	}
	return true, nil
}

func (d *Decoder) decodeStrictly(line string) bool {
	d.value.SetZero()
	d.source.Reset()
	d.source.WriteString(line)
	d.tokens.Reset(&d.source, strict)
	return json.UnmarshalDecode(&d.tokens, d.record) == nil && strings.Trim(line[d.tokens.InputOffset():], " \t") == ""
}

// timeReader reads a string in any form that has one meaning.
func timeReader(times *notation.Times) func(*jsontext.Decoder, *time.Time) error {
	return func(tokens *jsontext.Decoder, t *time.Time) error {
		if tokens.PeekKind() != '"' {
			return errors.ErrUnsupported
		}
		token, err := tokens.ReadToken()
		if err == nil {
			*t, err = times.Parse(token.String())
		}
		return err
	}
}

// readInteger takes 12.0, as pandas writes a column of integers with gaps.
func readInteger(tokens *jsontext.Decoder, pointer any) error {
	v := reflect.ValueOf(pointer)
	if v.NumMethod() > 0 || !v.Elem().CanInt() && !v.Elem().CanUint() || tokens.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := tokens.ReadValue()
	if err != nil {
		return err
	}
	return notation.Point.SetInteger(v.Elem(), string(number))
}
