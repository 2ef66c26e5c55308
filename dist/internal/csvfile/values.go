package csvfile

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/farside/farside/dist/internal/notation"
)

// A setter stores the text of a cell in a value. Its error goes on from that text.
type setter func(v reflect.Value, text string) error

var timeType = reflect.TypeFor[time.Time]()

func isUnmarshaler(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// isText holds for the types to which an empty cell is a value like any other.
func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t != timeType && isUnmarshaler(t)
}

func isReal(t reflect.Type) bool {
	return t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 && !isUnmarshaler(t)
}

func (f *field) decimalWith(separator byte) notation.Decimal {
	if f.decimal == notation.LikelyPoint && separator == ';' { // spreadsheets use it where the comma is the decimal mark
		return notation.Unknown
	}
	return f.decimal
}

// setter returns nil if a cell cannot fill a t.
func (f *field) setter(t reflect.Type, separator byte) setter {
	decimal := f.decimalWith(separator)
	switch kind := t.Kind(); {
	case t == timeType:
		return f.timeSetter()
	case isUnmarshaler(t):
		return setText
	case t == reflect.TypeFor[time.Duration]():
		return setDuration
	case kind == reflect.String:
		return f.setString
	case kind == reflect.Bool:
		return setBool
	case kind == reflect.Float32, kind == reflect.Float64:
		return decimal.SetFloat
	case isReal(t):
		return decimal.SetInteger
	case kind == reflect.Complex64, kind == reflect.Complex128:
		return notation.SetComplex
	}
	return nil
}

func (f *field) setString(v reflect.Value, text string) error {
	v.SetString(f.keep(text))
	return nil
}

// keep returns a copy of a cell, whose line is only borrowed. Many copies share one allocation.
func (f *field) keep(text string) string {
	const blockSize = 8 << 10
	if len(text) > f.texts.Cap()-f.texts.Len() {
		f.texts.Reset()
		f.texts.Grow(max(len(text), blockSize))
	}
	start := f.texts.Len()
	f.texts.WriteString(text)
	return f.texts.String()[start:]
}

func setBool(v reflect.Value, text string) error {
	b, err := notation.Bool(text)
	v.SetBool(b)
	return err
}

func setText(v reflect.Value, text string) error {
	if err := v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text)); err != nil {
		return fmt.Errorf("is not a %s: %w", v.Type(), err)
	}
	return nil
}

func setDuration(v reflect.Value, text string) error {
	d, err := notation.Duration(text)
	v.SetInt(int64(d))
	return err
}

// epochs are the layouts of times that are counts.
var epochs = map[string]func(int64) time.Time{
	"unix":      func(n int64) time.Time { return time.Unix(n, 0) },
	"unixmilli": time.UnixMilli,
	"unixmicro": time.UnixMicro,
	"unixnano":  func(n int64) time.Time { return time.Unix(0, n) },
}

func (f *field) timeParser() func(string) (time.Time, error) {
	if f.layout != "" {
		return f.parseLayout
	}
	return (&notation.Times{Zone: f.zone}).Parse
}

func (f *field) timeSetter() setter {
	parse := f.timeParser()
	return func(v reflect.Value, text string) (err error) {
		t, _ := reflect.TypeAssert[*time.Time](v.Addr())
		*t, err = parse(text)
		return err
	}
}

func (f *field) parseLayout(text string) (time.Time, error) {
	const lastYear = 9999 // a later one is a count of smaller units
	if since, isCount := epochs[f.layout]; !isCount {
		if t, err := time.ParseInLocation(f.layout, text, f.zone); err == nil {
			return t, nil
		}
	} else if n, err := strconv.ParseInt(text, 10, 64); err == nil && since(n).UTC().Year() <= lastYear {
		return since(n).In(f.zone), nil
	}
	return time.Time{}, fmt.Errorf("is not a time in the layout %q", f.layout)
}

var errEmpty = errors.New("is empty")

// remedy returns what a message adds to a setter's error.
func remedy(err error) string {
	switch {
	case errors.Is(err, errEmpty):
		return "; if that is allowed, make the field a pointer, or add optional to its tag"
	case errors.Is(err, notation.ErrAmbiguousNumber):
		return "; add decimal=comma or decimal=point to the field's tag"
	case errors.Is(err, notation.ErrAmbiguousDate), errors.Is(err, notation.ErrTime):
		return "; add a layout to the field's tag, such as layout=2/1/2006 or layout=1/2/2006"
	}
	return ""
}
