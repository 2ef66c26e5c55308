package report

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/farside/farside/internal/observe/site"
)

// A place is a frame as a report shows it.
type place struct {
	Line     string // as in heat.c:42
	Function string
	Full     string // both, with nothing left out
}

var unknownPlace = place{Line: "unknown", Full: "No line was recorded for these calls."}

const longestName = 48

// A namer gives each file the shortest name that tells it from the job's others.
type namer struct {
	owners map[string]string // from each ending of a path to that path, or to nothing if several have it
}

func (s *Summary) namer() namer {
	n, seen := namer{map[string]string{}}, map[string]bool{}
	for i := range s.sites {
		for _, f := range s.sites[i].Stack {
			if !seen[f.File] {
				seen[f.File] = true
				n.add(f.File)
			}
		}
	}
	return n
}

// endings returns c.go, b/c.go and a/b/c.go for /a/b/c.go, as far as they are short.
func endings(file string) []string {
	all := []string{file[strings.LastIndexByte(file, '/')+1:]}
	for i := len(file) - len(all[0]) - 2; i >= 0 && len(file)-i < 2*longestName; i-- {
		if i == 0 || file[i-1] == '/' {
			all = append(all, file[i:])
		}
	}
	return all
}

func (n namer) add(file string) {
	for _, ending := range endings(file) {
		if _, isTaken := n.owners[ending]; isTaken {
			n.owners[ending] = ""
		} else {
			n.owners[ending] = file
		}
	}
}

func (n namer) file(file string) (name string) {
	for _, name = range endings(file) {
		if n.owners[name] == file {
			break
		}
	}
	return name
}

func (n namer) place(f site.Frame) place {
	short, full := fmt.Sprintf("%s:%d", n.file(f.File), f.Line), fmt.Sprintf("%s:%d", f.File, f.Line)
	if f.File == "" {
		short, full = addressOf(f), fmt.Sprintf("%s+%#x", f.Module, f.Address)
	}
	return place{shorten(short), shorten(withoutArguments(withoutImportPath(f.Function))), printable(strings.TrimSpace(full + " " + f.Function))}
}

// addressOf names a frame that has no line.
func addressOf(f site.Frame) string { return fmt.Sprintf("%s+%#x", path.Base(f.Module), f.Address) }

// places names a stack's frames, and has one at least.
func (n namer) places(stack []site.Frame) (all []place) {
	for _, f := range stack {
		all = append(all, n.place(f))
	}
	if all == nil {
		return []place{unknownPlace}
	}
	return all
}

// withoutImportPath turns example.com/heat/grid.Step into grid.Step, and leaves C++'s operator/ alone.
func withoutImportPath(function string) string {
	name := function
	if end := strings.IndexAny(name, "[(<: "); end >= 0 {
		name = name[:end]
	}
	if slash := strings.LastIndexByte(name, '/'); strings.Contains(name[slash+1:], ".") {
		return function[slash+1:]
	}
	return function
}

// innermostArguments are those of a template or a function in C++. Go's (*T) is not, as it follows a dot.
var innermostArguments = regexp.MustCompile(`(\w)(<[^<>]*>|\([^()]*\))`)

// withoutArguments turns Grid<std::pair<int, int>>::step(int) into Grid::step.
func withoutArguments(function string) string {
	const deepest = 16
	for i := 0; i < deepest && !strings.Contains(function, "operator"); i++ {
		function = innermostArguments.ReplaceAllString(function, "$1")
	}
	return function
}

// shorten makes a name printable, and cuts the middle out of a long one.
func shorten(name string) string {
	runes := []rune(printable(name))
	if len(runes) <= longestName {
		return string(runes)
	}
	return string(runes[:longestName/2]) + "…" + string(runes[len(runes)-longestName/2+1:])
}

func (p place) String() string { return strings.TrimSpace(p.Line + " " + p.Function) }
