// Package jsonline decodes a line that holds one JSON value.
package jsonline

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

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
	lenient json.Options // for tokens, once a line has failed
	retry   json.Options // for a line that has failed
	source  strings.Reader
	tokens  jsontext.Decoder // reads from source, and has nothing left between lines
}

// NewDecoder returns a decoder into the value at a pointer.
func NewDecoder(record any) *Decoder {
	common, all := otherNotations()
	d := &Decoder{record: record, value: reflect.ValueOf(record).Elem(), lenient: json.JoinOptions(strict, common), retry: json.JoinOptions(strict, all)}
	d.tokens.Reset(&d.source, strict)
	return d
}

// Decode reports whether a line holds a record, and then has filled that in. An empty line holds none. It keeps no part of the line.
func (d *Decoder) Decode(line string) (isRecord bool, err error) {
	line = strings.TrimPrefix(line, plaintext.UTF8Mark) // as where files were joined
	value := strings.Trim(line, " \t")
	if value == "" {
		return false, nil
	} else if value == "null" && d.value.Kind() == reflect.Struct {
		return false, errors.New("column 1: null is not a record")
	} else if d.decodeQuickly(value) {
		return true, nil
	}
	// What only some files need would slow all down, so it begins with the first line that fails without it.
	d.tokens.Reset(&d.source, d.lenient)
	text, err := notation.UTF8(line)
	if err != nil {
		return false, fmt.Errorf("column %d: the line %w", firstInvalid(line)+1, err)
	}
	d.value.SetZero()
	if err := json.Unmarshal([]byte(text), d.record, d.retry); err != nil {
		return false, explain(text, err)
	}
	return true, nil
}

func (d *Decoder) decodeQuickly(value string) bool {
	d.value.SetZero()
	d.source.Reset(value)
	end := d.tokens.InputOffset() + int64(len(value))
	return json.UnmarshalDecode(&d.tokens, d.record) == nil && d.tokens.InputOffset() == end
}
