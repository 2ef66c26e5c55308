package csvfile

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"strings"

	"github.com/farside/farside/dist/internal/notation"
	"github.com/farside/farside/dist/internal/textsplit"
)

// A row is one record of a file, before its cells have a meaning.
type row struct {
	cells []string
	text  string // what the cells were parsed from, without padding around quotes
	line  int64  // the first, as the piece counts them
}

// isQuoted reports whether a cell was in quotes.
func (r *row) isQuoted(column int) bool {
	for i, rest := 0, r.text; ; i++ {
		isQuoted := strings.HasPrefix(rest, `"`)
		if i == column {
			return isQuoted
		} else if isQuoted {
			rest = rest[2+strings.Count(r.cells[i], `"`):]
		}
		rest = rest[len(r.cells[i])+1:]
	}
}

// filled counts the cells that hold more than space.
func (r *row) filled() (n int) {
	for _, cell := range r.cells {
		if !isBlank(cell) {
			n++
		}
	}
	return n
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// errorf returns an error at the line on which a cell begins. The cell may be the first that the row lacks.
func (r *row) errorf(column int, format string, args ...any) error {
	line := r.line
	for _, cell := range r.cells[:column] {
		line += int64(strings.Count(cell, "\n"))
	}
	return textsplit.AtLine(line, fmt.Errorf("column %d: %w", column+1, fmt.Errorf(format, args...)))
}

// A splitter turns lines into rows.
type splitter struct {
	row
	separator byte
	isOpen    bool   // whether a quoted cell goes on in the next line
	held      []byte // the lines of the row so far
	source    strings.Reader
	buffered  *bufio.Reader
	parser    *csv.Reader
}

// take reports whether a line completes a row, which is valid until the next call.
func (s *splitter) take(line string, number int64) (isWhole bool, err error) {
	if !s.isOpen {
		s.line, s.held = number, s.held[:0]
		if strings.IndexByte(line, '"') < 0 {
			s.cut(line)
			return true, nil
		} else if s.parse(line, false) == nil {
			return true, nil
		}
	}
	s.held, s.isOpen = append(s.held, line...), endsInQuotes(line, s.separator, s.isOpen)
	if s.isOpen {
		s.held = append(s.held, '\n')
		return false, nil
	}
	return true, s.parseHeld()
}

// cut splits a line without quotes, which needs neither a parser nor a copy.
func (s *splitter) cut(line string) {
	cells := s.cells[:0]
	s.text = line
	for end := strings.IndexByte(line, s.separator); end >= 0; end = strings.IndexByte(line, s.separator) {
		cells, line = append(cells, line[:end]), line[end+1:]
	}
	s.cells = append(cells, line)
}

func (s *splitter) parse(text string, allowsStrays bool) (err error) {
	if s.parser == nil {
		s.buffered = bufio.NewReader(&s.source)
		s.parser = csv.NewReader(s.buffered)
		s.parser.Comma, s.parser.FieldsPerRecord, s.parser.ReuseRecord = rune(s.separator), -1, true
	}
	s.source.Reset(text)
	s.buffered.Reset(&s.source)
	s.text, s.parser.LazyQuotes = text, allowsStrays
	s.cells, err = s.parser.Read()
	return err
}

// parseHeld parses a row that is not one line of strict CSV. Where the parser allows stray quotes, it also takes padding
// for text, and runs on past a quote that is not closed. So this drops the first, and refuses the second.
func (s *splitter) parseHeld() error {
	text, tidy, pad := string(s.held), s.held[:0], padding(s.separator)
	at := 0
	for opening := findOpening(text, at, s.separator); opening >= 0; opening = findOpening(text, at, s.separator) {
		tidy = append(tidy, strings.TrimRight(text[at:opening], pad)...)
		closing := findClosing(text, opening+1)
		if closing < 0 {
			return s.badQuote(string(tidy), text[opening:], "is never closed")
		}
		rest := strings.TrimLeft(text[closing+1:], pad)
		if rest != "" && rest[0] != s.separator {
			return s.badQuote(string(tidy), text[opening:], `is not closed at the end of a cell; within quotes, write a quote as ""`)
		}
		tidy, at = append(tidy, text[opening:closing+1]...), len(text)-len(rest)
	}
	return s.parse(string(append(tidy, text[at:]...)), true)
}

// badQuote returns an error for the cell that follows the sound start of a row.
func (s *splitter) badQuote(sound, rest, fault string) error {
	if err := s.parse(sound+`""`, true); err != nil {
		return err
	}
	start, _, _ := strings.Cut(rest[1:], "\n")
	return s.errorf(len(s.cells)-1, "the quote before %s %s", notation.Quote(start), fault)
}

// end returns an error if the last row is not whole.
func (s *splitter) end() error {
	if s.isOpen {
		return s.parseHeld()
	}
	return nil
}
