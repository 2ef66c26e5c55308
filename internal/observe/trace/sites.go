package trace

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/farside/farside/internal/observe/site"
)

// sites has the words for the names of events, and the lines that define their sites.
type sites struct {
	resolver    *site.Resolver
	words       map[Name]words
	definitions []byte // that the file lacks so far
	failure     error
}

type words struct {
	head []byte // the start of a call's lines
	site []byte // its argument, if it has a stack
}

// wordsOf is given any PE of the host, with which it numbers a new site apart from those of other hosts.
func (s *sites) wordsOf(n Name, rank uint32) words {
	w, known := s.words[n]
	if known {
		return w
	}
	found, err := s.resolver.Resolve(n)
	s.failure = cmp.Or(s.failure, err)
	call, _ := json.Marshal(found.Call) // takes any string
	w.head = fmt.Appendf(nil, `{"name":%s,"cat":%q,"ph":"X","ts":`, call, found.Category)
	if len(found.Stack) > 0 {
		id := int64(len(s.words)+1)*FirstPID + int64(rank)
		stack, _ := json.Marshal(found.Stack)
		w.site = fmt.Appendf(nil, `"site":%d,`, id)
		s.definitions = fmt.Appendf(s.definitions, `{"name":"site","ph":"M","pid":%d,"args":{"id":%d,"stack":%s}},`+"\n", FirstPID+rank, id, stack)
	}
	s.words[n] = w
	return w
}

// define puts the new definitions before some lines, which may use them.
func (s *sites) define(lines []byte) []byte {
	if s.definitions != nil {
		lines, s.definitions = append(s.definitions, lines...), nil
	}
	return lines
}
