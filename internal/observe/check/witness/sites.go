package witness

import (
	"strings"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/trace"
)

const (
	siteLines  = 2       // more might not fit in a name
	mostPaths  = 1 << 13 // as recursion can make any number
	recentBits = 8
	golden     = 0x9e3779b97f4a7c15
)

// A site is a call, with the lines that lead to it.
type site struct {
	name          trace.Name
	remote, local counts // of its two ends
}

// A callPath is a call, and a hash of the return addresses that lead to it.
type callPath struct {
	hash uint64
	call string
}

type sites struct {
	// Depths has how many frames the calls of some names need in their hashes. They only rise.
	depths [256]int
	recent [1 << recentBits]struct {
		path callPath
		site *site
	}
	byPath map[callPath]*site
	byName map[trace.Name]*site
}

// findSite returns that of the call in progress.
func (l *log) findSite(call string) *site {
	s := &l.sites
	for depth := &s.depths[byte(len(call))*31+call[0]]; ; {
		_, hash := callers.Path(0, *depth)
		path, recent := callPath{hash, call}, &s.recent[hash>>(64-recentBits)]
		if recent.path == path {
			return recent.site
		}
		found := s.byPath[path]
		if found == nil {
			stack, needed := callers.Reach(siteLines)
			if needed > *depth {
				*depth = needed
				continue
			}
			found = s.learn(path, l.member.Name(event.Setup, call+" "+strings.Join(stack.Lines(siteLines), "\n")))
		}
		recent.path, recent.site = path, found
		return found
	}
}

func (s *sites) learn(path callPath, name trace.Name) *site {
	if len(s.byPath) == mostPaths {
		clear(s.byPath)
	}
	if s.byName[name] == nil {
		s.byName[name] = &site{name: name}
	}
	s.byPath[path] = s.byName[name]
	return s.byName[name]
}
