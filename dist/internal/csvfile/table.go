package csvfile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/farside/farside/dist/internal/notation"
)

// A table fills a record from the rows below one header.
type table struct {
	record        reflect.Value
	header        []string // up to the last column that has a name
	columns       []column // those that have a field, from the left
	embedsPointer bool     // which must be new for each record
}

type column struct {
	*field
	index     int
	set       setter
	value     reflect.Value // the field of the record, unless a pointer leads to it
	isPointer bool
	isText    bool
	quick     shortcut
}

// newTable takes the index of each field's column, or -1.
func newTable(record reflect.Value, fields []field, indices []int, header []string, separator byte) *table {
	t := &table{record: record, header: header}
	record.SetZero()
	for i, index := range indices {
		if index >= 0 {
			f, inner := &fields[i], withoutPointer(fields[i].typ)
			value, _ := record.FieldByIndexErr(f.path)
			t.columns = append(t.columns, column{f, index, f.setter(inner, separator), value, inner != f.typ, isText(inner), f.shortcut(value, separator)})
			t.embedsPointer = t.embedsPointer || !value.IsValid()
		}
	}
	slices.SortFunc(t.columns, func(a, b column) int { return a.index - b.index })
	return t
}

// read reports whether a row is a record, and then has filled that in. An empty row is none, nor is the header again.
func (t *table) read(r *row) (isRecord bool, err error) {
	// The first byte shows that most rows are neither.
	if first := r.cells[0]; first == "" || t.header[0] == "" || !isGraphic(first[0]) || first[0] == t.header[0][0] {
		if !slices.ContainsFunc(r.cells, isFilled) && (len(t.header) > 1 || !r.isQuoted(0)) { // a lone "" is how one empty cell is written
			return false, nil
		} else if len(t.header) > 1 && t.isHeader(r) {
			if t.fill(r) == nil {
				return false, r.errorf(0, "this row is ambiguous: it may be a record, or the header again")
			}
			return false, nil
		}
	}
	err = t.fill(r)
	return err == nil, err
}

func (t *table) isHeader(r *row) bool {
	for i, name := range t.header {
		if i == len(r.cells) || nameOf(r.cells[i]) != name {
			return false
		}
	}
	return r.filled() <= len(t.header)
}

func (t *table) fill(r *row) error {
	if len(r.cells) != len(t.header) {
		if err := t.checkWidth(r); err != nil {
			return err
		}
	}
	if t.embedsPointer {
		t.record.SetZero()
	}
	for i := range t.columns {
		c := &t.columns[i]
		if c.quick != nil && c.quick(r.cells[c.index]) {
			continue
		} else if text, err := c.fill(t.record, r); err != nil {
			return r.errorf(c.index, "field %s: %s %w%s", c.name, notation.Quote(text), err, remedy(err))
		}
	}
	return nil
}

// checkWidth allows only empty cells after the last column.
func (t *table) checkWidth(r *row) error {
	if n := len(r.cells); n < len(t.header) {
		return r.errorf(n, "the row ends before %s: it has %d of the header's %d cells", notation.Quote(t.header[n]), n, len(t.header))
	}
	for i := len(t.header); i < len(r.cells); i++ {
		if isFilled(r.cells[i]) {
			return r.errorf(i, "%s lies beyond the header's last column; a value that holds the separator needs quotes", notation.Quote(r.cells[i]))
		}
	}
	return nil
}

// fill returns the cell's text too.
func (c *column) fill(record reflect.Value, r *row) (string, error) {
	if c.value.IsValid() {
		c.value.SetZero()
	}
	text, err := notation.UTF8(r.cells[c.index])
	if err != nil {
		return text, err
	}
	if trimmed := strings.TrimSpace(text); len(trimmed) < len(text) && (!c.isText || !c.keepsSpace && !r.isQuoted(c.index)) {
		text = trimmed
	}
	if text == "" || slices.Contains(c.missing, text) {
		if c.isPointer || c.isOptional || text != "" {
			return text, nil
		} else if !c.isText {
			return text, errEmpty
		}
	}
	v := c.value
	if !v.IsValid() {
		v = c.in(record)
	}
	if c.isPointer {
		v.Set(reflect.New(c.typ.Elem()))
		v = v.Elem()
	}
	return text, c.set(v, text)
}
