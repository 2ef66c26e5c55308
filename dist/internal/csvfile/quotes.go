package csvfile

import "strings"

// A quote opens a cell only if it comes first in it, apart from padding. So the one in 5" disk is a mere character,
// and a count of quotes cannot tell whether a line begins inside a cell. The functions here can. Their text is whole lines.

// padding returns the characters that may stand around a quoted cell.
func padding(separator byte) string {
	if separator == '\t' {
		return " "
	}
	return " \t"
}

// findOpening returns the next quote that opens a cell, from a place outside quotes on, or -1.
func findOpening(text string, from int, separator byte) int {
	for ; ; from++ {
		i := strings.IndexByte(text[from:], '"')
		if i < 0 {
			return -1
		}
		from += i
		before := from - 1
		for before >= 0 && text[before] != separator && (text[before] == ' ' || text[before] == '\t') {
			before--
		}
		if before < 0 || text[before] == separator || text[before] == '\n' || text[before] == '\r' {
			return from
		}
	}
}

// findClosing returns the next quote that is not doubled, from a place inside quotes on, or -1.
func findClosing(text string, from int) int {
	for ; ; from += 2 {
		i := strings.IndexByte(text[from:], '"')
		if i < 0 {
			return -1
		}
		from += i
		if from+1 == len(text) || text[from+1] != '"' {
			return from
		}
	}
}

// endsInQuotes reports whether a quoted cell is open at the end of text, given whether one is at its start.
func endsInQuotes(text string, separator byte, inQuotes bool) bool {
	for at := 0; ; at, inQuotes = at+1, !inQuotes {
		if inQuotes {
			at = findClosing(text, at)
		} else {
			at = findOpening(text, at, separator)
		}
		if at < 0 {
			return inQuotes
		}
	}
}

// An Effect says whether some lines end inside quotes, for each way in which they may begin.
type Effect struct{ FromOutside, FromInside bool }

// NoEffect is that of no lines.
var NoEffect = Effect{FromInside: true}

// Apply returns whether the lines end inside quotes.
func (e Effect) Apply(inQuotes bool) bool {
	if inQuotes {
		return e.FromInside
	}
	return e.FromOutside
}

// after returns the effect of text and then of e's lines.
func (e Effect) after(text string, separator byte) Effect {
	return Effect{e.Apply(endsInQuotes(text, separator, false)), e.Apply(endsInQuotes(text, separator, true))}
}
