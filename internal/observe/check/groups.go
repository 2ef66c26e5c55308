package check

import (
	"fmt"
	"slices"
	"strings"
)

// A side is what one line does in a race, on whichever PE.
type side struct {
	who, line string
	isCall    bool
}

func (s side) String() string { return fmt.Sprintf("%s (%s)", s.who, s.line) }

// A finding is a pair of lines that race.
type finding struct {
	sides         [2]side
	ranks         map[int]bool // that have the memory
	mayBeInvented bool
}

// A group is findings that share a call. Only its first is reported in full.
type group struct {
	// heads has the sides that all of them share. A group of one may have two, and its second finding decides.
	heads    []side
	findings []*finding
}

// groups has them in the order in which they were found.
type groups []*group

// heads returns a finding's calls, or both its sides if it has none.
func (f *finding) heads() []side {
	if calls := slices.DeleteFunc(slices.Clone(f.sides[:]), func(s side) bool { return !s.isCall }); len(calls) > 0 {
		return calls
	}
	return f.sides[:]
}

// add reports whether the finding starts a group.
func (all *groups) add(f *finding) bool {
	heads := f.heads()
	for _, g := range *all {
		if i := slices.IndexFunc(g.heads, func(s side) bool { return slices.Contains(heads, s) }); i >= 0 {
			g.heads, g.findings = g.heads[i:i+1], append(g.findings, f)
			return false
		}
	}
	*all = append(*all, &group{heads, []*finding{f}})
	return true
}

func (g *group) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "  %v races with %s:", g.heads[0], plural(len(g.findings), "line"))
	for _, f := range g.findings {
		other := f.sides[0]
		if other == g.heads[0] {
			other = f.sides[1]
		}
		fmt.Fprintf(&text, "\n    %v, in the memory of %s", other, plural(len(f.ranks), "PE"))
		if f.mayBeInvented {
			text.WriteString("; check again at -O0 to be sure")
		}
	}
	return text.String()
}
