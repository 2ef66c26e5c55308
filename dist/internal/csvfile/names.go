package csvfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/farside/farside/dist/internal/notation"
	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/internal/base/mem"
)

// nameOf returns a cell of a header as a name. Joining files leaves a byte order mark there, after which a quote opens no cell.
func nameOf(cell string) string {
	name, _ := notation.UTF8(cell) // if it is unreadable, it matches no field
	if rest, isMarked := strings.CutPrefix(name, plaintext.UTF8Mark); isMarked {
		name = strings.Trim(rest, `" `)
	}
	return strings.TrimSpace(name)
}

// spellings are the ways in which a name may match, from the strictest.
var spellings = []func(name string) string{func(name string) string { return name }, strings.ToLower, folded}

func folded(name string) string { return string(appendFolded(nil, name)) }

// appendFolded adds a name in small letters, without the breaks between its words.
func appendFolded(to []byte, name string) []byte {
	for _, r := range name {
		if r != '_' && r != '-' && !unicode.IsSpace(r) {
			to = utf8.AppendRune(to, unicode.ToLower(r))
		}
	}
	return to
}

// A nameSet knows a header when it comes again, as in files that were joined.
type nameSet struct {
	inOrder, sorted []string  // the folded names
	mayBegin        [256]bool // whether a cell with this first byte may be blank, or one of the names
	buffer          []byte
}

func newNameSet(names []string) nameSet {
	var s nameSet
	for b := range s.mayBegin {
		s.mayBegin[b] = !isGraphic(byte(b))
	}
	for _, name := range names {
		short := folded(name)
		s.inOrder = append(s.inOrder, short)
		for _, spelled := range []string{name, short, strings.ToUpper(short)} {
			if spelled != "" {
				s.mayBegin[spelled[0]] = true
			}
		}
	}
	s.sorted = slices.Sorted(slices.Values(s.inOrder))
	return s
}

// match reports whether a row has just the names, in any spelling, and whether it has them in the header's order.
func (s *nameSet) match(r *row) (hasNames, isInOrder bool) {
	if len(r.cells) < len(s.inOrder) {
		return false, false
	}
	var names []string
	for _, cell := range r.cells[:len(s.inOrder)] {
		s.buffer = appendFolded(s.buffer[:0], nameOf(cell))
		i, isName := slices.BinarySearch(s.sorted, mem.String(s.buffer))
		if !isName {
			return false, false
		}
		names = append(names, s.sorted[i])
	}
	isInOrder = slices.Equal(names, s.inOrder)
	slices.Sort(names)
	return slices.Equal(names, s.sorted) && !slices.ContainsFunc(r.cells[len(names):], isFilled), isInOrder
}
