package csvfile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/farside/farside/dist/internal/notation"
	"github.com/farside/farside/dist/internal/plaintext"
)

// A table fills a record from the rows below one header.
type table struct {
	record        reflect.Value
	header        []string // up to the last column that has a name
	width         int      // the header's cells, also those without a name
	names         nameSet
	separator     byte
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

func newTable(record reflect.Value, fields []field, header *match) *table {
	separator := header.guess.separator
	t := &table{record: record, header: header.names, width: len(header.cells), names: newNameSet(header.names), separator: separator}
	record.SetZero()
	for i, index := range header.indices {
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
	if first := r.cells[0]; first == "" || t.names.mayBegin[first[0]] {
		if !slices.ContainsFunc(r.cells, isFilled) && (len(t.header) > 1 || !r.isQuoted(0)) { // a lone "" is how one empty cell is written
			return false, nil
		} else if hasNames, isInOrder := t.names.match(r); hasNames {
			return t.readNames(r, isInOrder)
		}
	}
	err = t.fill(r)
	return err == nil, err
}

// readNames is read for a row that has the header's names.
func (t *table) readNames(r *row, isInOrder bool) (isRecord bool, err error) {
	switch {
	case !isInOrder:
		return false, r.errorf(0, "this row has the header's names in another order; give each header a file of its own")
	case t.fill(r) != nil:
		return false, nil
	case len(t.header) == 1 && !strings.HasPrefix(r.text, plaintext.UTF8Mark): // a list of words may well hold the word "word"
		return true, nil
	}
	return false, r.errorf(0, "this row is ambiguous: it may be a record, or the header again")
}

// looksLikeRecord reports whether a row above the header is a valid record, and more than the little text that a title has.
func (t *table) looksLikeRecord(r *row) bool {
	if t.fill(r) != nil {
		return false
	}
	n := r.filled()
	return n > titleCells || n > 1 && n == len(t.header) || slices.ContainsFunc(t.columns, func(c column) bool { return !c.isText && isFilled(r.cells[c.index]) })
}

func (t *table) fill(r *row) error {
	if len(r.cells) != t.width {
		if err := t.checkWidth(r); err != nil {
			if t.width > 1 || t.columns[0].isText || r.isQuoted(0) {
				return err
			}
			r = &row{[]string{r.text}, r.text, r.line} // a lone column shows no separator, so the comma of 1,5 is none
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

// checkWidth is for a row that is not as wide as the header. It allows only empty cells after the last name.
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
