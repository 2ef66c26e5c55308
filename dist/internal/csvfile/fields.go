package csvfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/farside/farside/dist/internal/notation"
)

// A field is one of the record's that a column fills.
type field struct {
	name, column string
	path         []int // as for reflect.Value.FieldByIndex
	typ          reflect.Type
	isOptional   bool
	keepsSpace   bool
	missing      []string // texts that count as an empty cell
	decimal      notation.Decimal
	layout       string
	zone         *time.Location
	texts        strings.Builder // the block that holds its latest strings
}

// fieldsOf returns the fields of a record's type, or an error that says why no file can fill it.
func fieldsOf(t reflect.Type) ([]field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("a record must be a struct, and %s is not", t)
	}
	fields, err := appendFields(nil, []reflect.Type{t}, nil, false)
	if err != nil {
		return nil, fmt.Errorf("type %s: %w", t, err)
	}
	var visible []field
	for i, f := range fields {
		isHidden := false
		for j, other := range fields {
			if other.column == f.column && len(other.path) == len(f.path) && i < j {
				return nil, fmt.Errorf("type %s: fields %s and %s are both for the column %q", t, f.name, other.name, f.column)
			}
			isHidden = isHidden || other.column == f.column && len(other.path) < len(f.path)
		}
		if !isHidden {
			visible = append(visible, f)
		}
	}
	if len(visible) == 0 {
		return nil, fmt.Errorf("type %s has no exported field for a column", t)
	}
	return visible, nil
}

// appendFields adds those of the last of some structs, each of which embeds the next.
func appendFields(fields []field, structs []reflect.Type, path []int, isOptional bool) ([]field, error) {
	for s := range structs[len(structs)-1].Fields() {
		tag, hasTag := s.Tag.Lookup("csv")
		inner := withoutPointer(s.Type)
		isEmbedded := s.Anonymous && inner.Kind() == reflect.Struct && !isUnmarshaler(inner)
		if tag == "-" || !s.IsExported() && !isEmbedded && !hasTag {
			continue
		}
		column, options, _ := strings.Cut(tag, ",")
		f := field{name: s.Name, column: cmp.Or(column, s.Name), path: slices.Concat(path, s.Index), typ: s.Type, isOptional: isOptional, zone: time.UTC}
		err := f.setOptions(options)
		switch {
		case err != nil:
		case !s.IsExported() && (!isEmbedded || inner != s.Type):
			err = errors.New("it is not exported")
		case isEmbedded && slices.Contains(structs, inner):
			err = errors.New("it embeds itself")
		case isEmbedded && column == "":
			fields, err = appendFields(fields, append(structs, inner), f.path, f.isOptional)
		case f.setter(inner, ',') == nil:
			err = fmt.Errorf("a cell cannot fill a %s; give the type an UnmarshalText method, or the field the tag `csv:\"-\"`", s.Type)
		default:
			fields = append(fields, f)
		}
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", s.Name, err)
		}
	}
	return fields, nil
}

func withoutPointer(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

var decimals = map[string]notation.Decimal{"point": notation.Point, "comma": notation.Comma}

func (f *field) setOptions(options string) (err error) {
	t := withoutPointer(f.typ)
	for options != "" && err == nil {
		option, rest, _ := strings.Cut(options, ",")
		switch key, value, _ := strings.Cut(option, "="); {
		case option == "optional":
			f.isOptional = true
		case option == "omitempty": // it is for the libraries that write a file from the same type
		case option == "keepspace" && isText(t):
			f.keepsSpace = true
		case key == "missing" && value != "":
			f.missing = append(f.missing, value)
		case key == "decimal" && decimals[value] != 0 && isReal(t):
			f.decimal = decimals[value]
		case key == "zone" && value != "" && t == timeType:
			f.zone, err = time.LoadLocation(value)
		case key == "layout" && value != "" && t == timeType:
			f.layout, rest = cutLayout(strings.TrimPrefix(options, "layout="))
		default:
			err = fmt.Errorf("the tag's option %q is unknown, or not for the type %s", option, f.typ)
		}
		options = rest
	}
	return err
}

// cutLayout ends a layout at a comma before a small letter, which begins an option. Its own commas come before a space or a digit.
func cutLayout(s string) (layout, rest string) {
	for i := range len(s) - 1 {
		if s[i] == ',' && s[i+1] >= 'a' && s[i+1] <= 'z' {
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}

// in returns the field of a record, and makes any embedded struct that lies behind a pointer.
func (f *field) in(record reflect.Value) reflect.Value {
	for _, i := range f.path {
		if record.Kind() == reflect.Pointer {
			if record.IsNil() {
				record.Set(reflect.New(record.Type().Elem()))
			}
			record = record.Elem()
		}
		record = record.Field(i)
	}
	return record
}
