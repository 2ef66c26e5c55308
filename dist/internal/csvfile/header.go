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
)

// separatorLine is how a first line tells Excel the separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -!#-~])"?[,; \t]*$`)

// A search looks for a file's header: the first row that, with one of the separators, names all the columns that the record needs.
type search struct {
	record  reflect.Value
	fields  []field
	guesses []*guess
	filled  int   // the lines so far that are not empty
	size    int64 // at least the bytes that all the lines so far take in the file
	best    match // the row that comes closest
}

// A guess is a file's rows as one separator splits them.
type guess struct {
	splitter
	above []row
	err   error // of a row before any of those
}

// A match is a row taken as the header.
type match struct {
	*guess
	line           int64
	names          []string
	indices        []int // of each field's column, or -1
	found, lacking int   // how many fields have a column, and how many that need one do not
}

// take returns a table once a line completes the header. The rows below are then for s.best.splitter.
func (s *search) take(line string, number int64) (*table, error) {
	s.size += int64(len(line) + len("\r\n"))
	if number == 1 {
		s.size += int64(len(plaintext.UTF8Mark))
		if told := separatorLine.FindStringSubmatch(line); told != nil {
			s.guess(told[1])
			return nil, nil
		}
		s.guess(separators)
	}
	for _, g := range s.guesses {
		if isWhole, err := g.take(line, number); err != nil && len(g.above) == 0 {
			g.err = cmp.Or(g.err, err)
		} else if err == nil && isWhole && !isEmptyLine(g.text) {
			g.above = append(g.above, row{slices.Clone(g.cells), g.text, g.line})
			if m := s.match(g); s.best.guess == nil || m.isBetterThan(s.best) {
				s.best = m
			}
		}
	}
	if s.best.found > 0 && s.best.lacking == 0 {
		return s.accept()
	} else if !isEmptyLine(line) {
		s.filled++
	}
	if s.filled == topLines {
		return nil, s.end()
	}
	return nil, nil
}

func isEmptyLine(line string) bool { return strings.Trim(line, separators+` "`) == "" }

func (s *search) guess(separators string) {
	for _, separator := range []byte(separators) {
		s.guesses = append(s.guesses, &guess{splitter: splitter{separator: separator}})
	}
}

// nameOf returns a cell of the header as a name. A byte order mark is left there when files are joined.
func nameOf(cell string) string {
	name, _ := notation.UTF8(cell) // if it is unreadable, it matches no field
	return strings.TrimSpace(strings.TrimPrefix(name, plaintext.UTF8Mark))
}

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "", "\n", "")

// spellings are the ways in which a name may match, from the strictest.
var spellings = []func(name string) string{
	func(name string) string { return name },
	strings.ToLower,
	func(name string) string { return wordBreaks.Replace(strings.ToLower(name)) },
}

// twice stands for the column of a field that two names match equally.
const twice = -2

func (s *search) match(g *guess) match {
	m := match{guess: g, line: g.line, indices: slices.Repeat([]int{-1}, len(s.fields))}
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

func (m match) isBetterThan(other match) bool {
	return slices.Compare([]int{-m.lacking, m.found, len(m.names)}, []int{-other.lacking, other.found, len(other.names)}) > 0
}

// accept makes the best match the header, unless that would drop records: sorting a file, for one, moves its header down.
func (s *search) accept() (*table, error) {
	m := &s.best
	if i := slices.Index(m.indices, twice); i >= 0 {
		return nil, textsplit.AtLine(m.line, fmt.Errorf("field %s: the header has several columns %q: %s", s.fields[i].name, s.fields[i].column, list(m.names)))
	}
	t := newTable(s.record, s.fields, m.indices, m.names, m.separator)
	for _, r := range m.above[:len(m.above)-1] {
		if 2*r.filled() > len(t.header) && t.fill(&r) == nil {
			return nil, r.errorf(0, "%s is ambiguous: it may be a title, or a record above the header of line %d", notation.Quote(r.text), m.line)
		}
	}
	return t, nil
}

// end returns why there is no header, unless the file is empty.
func (s *search) end() error {
	if s.filled == 0 {
		return nil
	}
	m := s.best
	if m.guess == nil { // no row is sound, with any separator
		return cmp.Or(s.guesses[0].err, s.guesses[0].end())
	} else if m.found == 0 && m.err != nil { // a bad quote has hidden the header
		return m.err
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
