package csvfile

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/farside/farside/dist/internal/notation"
	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/dist/internal/textsplit"
)

const (
	separators = ",;\t|"
	topLines   = 100 // the header is among so many lines that are not empty
	titleCells = 2   // a row of a title seldom has more than a label and its value
)

// separatorLine is how a first line tells Excel the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -!#-~])"?[,; \t]*$`)

// A search looks for a file's header: the first row that, with one of the separators, names all the columns that the record needs.
// A title may name them too, so a row that is as short as a title gives way to a longer one that follows it.
type search struct {
	record  reflect.Value
	fields  []field
	guesses []*guess
	number  int64    // of the last line
	filled  int      // the lines so far that are not empty
	size    int64    // at least the bytes that all the lines so far take in the file
	best    match    // the row that comes closest
	below   []string // the lines after that row
	table   *table   // nil until the search is over
}

// A guess is a file's rows as one separator splits them.
type guess struct {
	splitter
	recent []row // since the last empty row
	hasRow bool
	err    error // of a row before any sound one
}

// A match is a row taken as the header.
type match struct {
	row
	guess          *guess
	above          []row    // up to an empty row
	names          []string // up to the last that is not empty
	indices        []int    // of each field's column, or -1
	found, lacking int      // how many fields have a column, and how many that need one do not
}

// take sets s.table once the header is certain. It keeps the line.
func (s *search) take(line string) error {
	s.number++
	s.size += int64(len(line) + len("\r\n"))
	if s.number == 1 {
		s.size += int64(len(plaintext.UTF8Mark))
		if told := separatorLine.FindStringSubmatch(line); told != nil {
			s.guess(told[1])
			return nil
		}
		s.guess(separators)
	}
	if s.best.isComplete() {
		s.below = append(s.below, line)
	}
	for _, g := range s.guesses {
		if err := s.try(g, line); err != nil {
			return err
		}
	}
	if !isEmptyLine(line) {
		s.filled++
	}
	if s.filled == topLines || s.best.isComplete() && s.best.filled() > titleCells {
		return s.end()
	}
	return nil
}

// try splits a line as one guess does, and keeps the row if it is the best so far.
func (s *search) try(g *guess, line string) error {
	switch isWhole, err := g.take(line, s.number); {
	case err != nil && !g.hasRow:
		g.err = cmp.Or(g.err, err)
	case err != nil, !isWhole:
	case isEmptyLine(g.text):
		g.recent = nil
	default:
		m := s.match(g)
		g.recent, g.hasRow = append(g.recent, m.row), true
		if s.best.guess != nil && !m.isBetterThan(&s.best) {
			break
		} else if s.hasRowsAbove(&m) || m.mayBeRecordOf(&s.best) {
			return m.errorf(0, "%s is ambiguous: it may be the header, but so may line %d, with records below it", notation.Quote(m.text), s.best.line)
		}
		s.best, s.below = m, nil
	}
	return nil
}

// hasRowsAbove reports whether the best match would lose rows by giving way to m.
func (s *search) hasRowsAbove(m *match) bool {
	between := s.below[:max(0, len(s.below)-1-int(s.number-m.line))]
	return slices.ContainsFunc(between, func(line string) bool { return !isEmptyLine(line) })
}

func isEmptyLine(line string) bool { return strings.Trim(line, separators+` "`) == "" }

func (s *search) guess(separators string) {
	for _, separator := range []byte(separators) {
		s.guesses = append(s.guesses, &guess{splitter: splitter{separator: separator}})
	}
}

// twice stands for the column of a field that two names match equally.
const twice = -2

func (s *search) match(g *guess) match {
	m := match{row: row{slices.Clone(g.cells), g.text, g.line}, guess: g, above: g.recent, indices: slices.Repeat([]int{-1}, len(s.fields))}
	for _, cell := range g.cells {
		m.names = append(m.names, nameOf(cell))
	}
	for len(m.names) > 0 && m.names[len(m.names)-1] == "" {
		m.names = m.names[:len(m.names)-1]
	}
	isTaken := make([]bool, len(m.names))
	for _, spell := range spellings {
		wanted := map[string]int{}
		for i := range s.fields {
			if m.indices[i] == -1 {
				wanted[spell(s.fields[i].column)] = i
			}
		}
		for index := 0; index < len(m.names) && len(wanted) > 0; index++ {
			i, isWanted := wanted[spell(m.names[index])]
			if !isWanted || isTaken[index] {
				continue
			} else if m.indices[i] == -1 {
				m.indices[i], m.found, isTaken[index] = index, m.found+1, true
			} else {
				m.indices[i] = twice
			}
		}
	}
	for i, index := range m.indices {
		if index == -1 && !s.fields[i].isOptional {
			m.lacking++
		}
	}
	return m
}

func (m *match) isComplete() bool { return m.found > 0 && m.lacking == 0 }

// mayBeRecordOf reports whether m has the names just where a record right below the other would have its values.
func (m *match) mayBeRecordOf(other *match) bool {
	return other.isComplete() && m.line == other.line+1 && len(m.cells) == len(other.cells) && slices.Equal(m.indices, other.indices)
}

func (m *match) isBetterThan(other *match) bool {
	if other.isComplete() && other.names[0] == "" && m.found <= other.found && len(m.cells) <= len(other.cells) {
		return false // a title starts in the first column, so the other is a header that leaves an index unnamed
	}
	if other.isComplete() && other.line < m.line && len(other.cells) > 1 && other.guess != m.guess { // the other has shown the separator
		return false
	}
	return slices.Compare([]int{-m.lacking, m.found, m.filled()}, []int{-other.lacking, other.found, other.filled()}) > 0
}

// accept makes the best match the header, unless that would drop records: sorting a file, for one, moves its header down.
func (s *search) accept() error {
	m := &s.best
	if i := slices.Index(m.indices, twice); i >= 0 {
		return textsplit.AtLine(m.line, fmt.Errorf("field %s: the header has several columns %q: %s", s.fields[i].name, s.fields[i].column, list(m.names)))
	}
	t := newTable(s.record, s.fields, m)
	for _, r := range m.above {
		if t.looksLikeRecord(&r) {
			return r.errorf(0, "%s is ambiguous: it may be a title, or a record above the header of line %d; put an empty row below a title", notation.Quote(r.text), m.line)
		}
	}
	s.table = t
	return nil
}

// end sets s.table, or returns why there is no header, unless the file is empty.
func (s *search) end() error {
	if s.best.isComplete() {
		return s.accept()
	} else if s.filled == 0 {
		return nil
	}
	m := s.best
	if m.guess == nil { // no row is sound, with any separator
		return cmp.Or(s.guesses[0].err, s.guesses[0].end())
	} else if m.found == 0 && m.guess.err != nil { // a bad quote has hidden the header
		return m.guess.err
	}
	i := 0
	for m.lacking > 0 && (m.indices[i] != -1 || s.fields[i].isOptional) {
		i++
	}
	return textsplit.AtLine(m.line, fmt.Errorf("field %s: there is no column %q; the header has %s", s.fields[i].name, s.fields[i].column, list(m.names)))
}

func list(names []string) string {
	const most = 100
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, notation.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
