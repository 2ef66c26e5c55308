package check

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/farside/farside/internal/observe/check/model"
	"github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/observe/symbols"
)

// A reporter says each thing once.
type reporter struct {
	announce     func(text string)
	said         map[string]bool        // by the lines that it is about
	races        map[[2]string]*finding // likewise
	groups       groups
	overrunSites map[uint32]bool
	overruns     []string // as the summary lists them
	lacksLines   string   // a file that the latest report needed them of
	failure      error
}

func newReporter(announce func(string)) reporter {
	return reporter{announce: announce, said: map[string]bool{}, races: map[[2]string]*finding{}, overrunSites: map[uint32]bool{}}
}

func (r *reporter) isNew(key string) bool {
	was := r.said[key]
	r.said[key] = true
	return !was
}

var lacks = map[model.Lack]string{
	model.NoOrder:          "Nothing orders the two: no barrier, lock or flag lies between them.",
	model.NoOrderOfThreads: "Nothing orders the two threads.",
	model.UnlikeAtomics:    "Atomics exclude each other only if they have one type, and their contexts are all on the shared team or all on others.",
	model.NoFence:          "The two may arrive in either order: no fence or quiet lies between them on their context.",
	model.NoQuiet:          "The FIRST may not have arrived: no fence, quiet or barrier followed it on its context.",
	model.OnlyFence:        "The FIRST may not have arrived: a fence only keeps it before later writes to the same PE, and a quiet would complete it.",
	model.NoQuietLater:     "The first call does not block, and may not have finished: no quiet or barrier followed it on its context.",
}

func (c *Checker) reportRace(race model.Race) {
	first, a := c.describeAccess(race.First)
	second, b := c.describeAccess(race.Second)
	lines := [2]string{min(a.line, b.line), max(a.line, b.line)}
	if known := c.races[lines]; known != nil {
		known.ranks[race.Owner] = true
		return
	}
	f := &finding{[2]side{a, b}, map[int]bool{race.Owner: true}, c.mayBeInvented(race.First, race.Second) || c.mayBeInvented(race.Second, race.First)}
	c.races[lines] = f
	if !c.groups.add(f) {
		return
	}
	write := "put"
	if race.First.Kind == record.Update {
		write = "atomic"
	}
	text := fmt.Sprintf("farside: data race on %s\n%s%s  %s\n", c.describeMemory(race), first, second, strings.Replace(lacks[race.Lack], "FIRST", write, 1))
	if race.MayPoll && race.Lack == model.NoOrder {
		text += "  If the load polls a flag, the compiler may move it out of its loop: use shmem_wait_until, or a volatile or atomic load.\n"
	}
	if f.mayBeInvented {
		text += "  An optimiser may load more than the source does. Check again at -O0 to be sure.\n"
	}
	if strings.HasPrefix(a.line, record.GuessedLine) || strings.HasPrefix(b.line, record.GuessedLine) {
		text += "  In a long run of calls, Java looks up only some lines. Check again with java -D" + record.LinesProperty + "=all to be sure.\n"
	}
	c.say(text)
}

// mayBeInvented reports whether the compiler may have added a load. Clang does that freely, and gcc joins those of small fields.
func (c *Checker) mayBeInvented(a, other model.Access) bool {
	if a.Kind != record.Load {
		return false
	}
	s := c.sites[a.Site]
	file, _, address := c.fileAt(s.rank, s.path[0]-1)
	compiler := file.Optimiser(address)
	return strings.Contains(compiler, "clang") || compiler != "" && a.Size <= 8 && other.Size < a.Size
}

func (c *Checker) describeAccess(a model.Access) (text string, s side) {
	who, lines := c.describeSite(a.Site)
	verb, own := "reads", "a load"
	if a.Writes {
		verb, own = "writes", "a store"
	}
	s = side{cmp.Or(who, own), lines[0], who != ""}
	text = fmt.Sprintf("  PE %d: %s %s %s (%s)\n", a.Rank, s.who, verb, plural(a.Size, "byte"), lines[0])
	if len(lines) > 1 {
		text += "        called from " + strings.Join(lines[1:min(len(lines), 4)], ", from ") + "\n"
	}
	return text, s
}

func (c *Checker) reportOverrun(rank int, r *record.Record, edge, bytes string, address uint64, v, neighbour *symbols.Variable) {
	if c.overrunSites[r.Site] {
		return
	}
	c.overrunSites[r.Site] = true
	call, lines := c.describeSite(r.Site)
	if !c.isNew(lines[0] + " " + v.Name) {
		return
	}
	into := ""
	if neighbour != nil {
		into = fmt.Sprint(", into ", neighbour)
	}
	c.overruns = append(c.overruns, fmt.Sprintf("  %s (%s) runs past the %s of %v", call, lines[0], edge, v))
	c.say(fmt.Sprintf("farside: a transfer runs past the %s of %v%s\n  PE %d: %s takes %s offset %d of %d (%s)\n",
		edge, v, into, rank, call, bytes, address-v.Start, v.End-v.Start, lines[0]))
}

func (r *reporter) say(text string) {
	if r.lacksLines != "" && r.isNew(r.lacksLines) {
		text += fmt.Sprintf("  %s has no line tables here. Build it with -g, and do not strip it.\n", r.lacksLines)
	}
	r.announce(text)
}

// summary lists all that was found, unless that is only the one thing that was just reported.
func (r *reporter) summary() string {
	var found, lines []string
	if len(r.races) > 0 {
		found = append(found, plural(len(r.races), "data race"))
	}
	if len(r.groups) < len(r.races) {
		found[0] += " in " + plural(len(r.groups), "group")
	}
	if len(r.overruns) > 0 {
		found = append(found, plural(len(r.overruns), "overrun"))
	}
	if found != nil {
		lines = append(lines, "farside: the check found "+strings.Join(found, " and "))
	}
	if len(r.races)+len(r.overruns) > 1 {
		for _, g := range r.groups {
			lines = append(lines, g.String())
		}
		lines = append(lines, r.overruns...)
	}
	if r.failure != nil {
		lines = append(lines, fmt.Sprint("farside: the check is incomplete: ", r.failure))
	}
	return strings.Join(lines, "\n")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
