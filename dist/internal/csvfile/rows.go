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
		if isFilled(cell) {
			n++
		}
	}
	return n
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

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
		s.line = number
		if s.cut(line) {
			return true, nil
		}
		s.held = s.held[:0]
	}
	s.held, s.isOpen = append(s.held, line...), endsInQuotes(line, s.separator, s.isOpen)
	if s.isOpen {
		s.held = append(s.held, '\n')
		return false, nil
	}
	return true, s.parseHeld("")
}

// cut splits a line if each of its cells is a part of it, as it stands or within quotes. Most lines are so, and need neither a parser nor a copy.
func (s *splitter) cut(line string) bool {
	cells, rest := s.cells[:0], line
	quote := strings.IndexByte(rest, '"') // the next in rest, if not negative
	for {
		var end int
		if quote == 0 {
			end = strings.IndexByte(rest[1:], '"') + 2
			if end < 2 || end < len(rest) && rest[end] != s.separator {
				return false
			}
			cells = append(cells, rest[1:end-1])
			quote = end + strings.IndexByte(rest[end:], '"')
		} else {
			if end = strings.IndexByte(rest, s.separator); end < 0 {
				end = len(rest)
			}
			if quote > 0 && quote < end {
				return false
			}
			cells = append(cells, rest[:end])
		}
		if end == len(rest) {
			s.cells, s.text = cells, line
			return true
		}
		rest, quote = rest[end+1:], quote-end-1
	}
}

func (s *splitter) parse(text string) (err error) {
	if s.parser == nil {
		s.buffered = bufio.NewReader(&s.source)
		s.parser = csv.NewReader(s.buffered)
		s.parser.Comma, s.parser.FieldsPerRecord, s.parser.ReuseRecord, s.parser.LazyQuotes = rune(s.separator), -1, true, true
	}
	s.source.Reset(text)
	s.buffered.Reset(&s.source)
	s.text = text
	s.cells, err = s.parser.Read()
	return err
}

// parseHeld parses any row. As the parser must allow stray quotes, it would take padding for text,
// and run on past a quote that is not closed. So this drops the first, and refuses the second in the words given.
func (s *splitter) parseHeld(unclosed string) error {
	text, tidy, pad := string(s.held), s.held[:0], padding(s.separator)
	at := 0
	for opening := findOpening(text, at, s.separator); opening >= 0; opening = findOpening(text, at, s.separator) {
		tidy = append(tidy, strings.TrimRight(text[at:opening], pad)...)
		closing := findClosing(text, opening+1)
		if closing < 0 {
			return s.badQuote(string(tidy), text[opening:], unclosed)
		}
		rest := strings.TrimLeft(text[closing+1:], pad)
		if rest != "" && rest[0] != s.separator {
			return s.badQuote(string(tidy), text[opening:], `is not closed at the end of a cell; within quotes, write a quote as ""`)
		}
		tidy, at = append(tidy, text[opening:closing+1]...), len(text)-len(rest)
	}
	return s.parse(string(append(tidy, text[at:]...)))
}

// badQuote returns an error for the cell that follows the sound start of a row.
func (s *splitter) badQuote(sound, rest, fault string) error {
	if err := s.parse(sound + `""`); err != nil {
		return err
	}
	start, _, _ := strings.Cut(rest[1:], "\n")
	return s.errorf(len(s.cells)-1, "the quote before %s %s", notation.Quote(start), fault)
}

// end returns an error if the last row is not whole.
func (s *splitter) end() error {
	if s.isOpen {
		return s.parseHeld("is never closed")
	}
	return nil
}

// checkLength refuses a row that is not whole yet and very long. A stray quote would otherwise bring the rest of the file into memory.
func (s *splitter) checkLength() error {
	const mostMiB = 16
	if len(s.held) > mostMiB<<20 {
		return s.parseHeld(fmt.Sprintf("is not closed within %d MiB, the limit for a record of several lines", mostMiB))
	}
	return nil
}
