package pmi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// neighboursInMapping reads a PMI_process_mapping, such as "(vector,(0,2,4))".
//
// A block (first,hosts,each) deals each ranks to every one of hosts hosts,
// which are numbered from first. Newer Hydras write a bare host for one rank,
// and "[blocks]xN" for N rounds of blocks. The list repeats until all ranks are dealt.
func neighboursInMapping(mapping string, rank, size int) ([]int, error) {
	hosts := hostsInMapping(mapping, size)
	if hosts == nil {
		return nil, fmt.Errorf("cannot read the process mapping %.80q", mapping)
	}
	hostOf := func(rank int) int { return hosts[rank%len(hosts)] }
	var neighbours []int
	for other := range size {
		if hostOf(other) == hostOf(rank) {
			neighbours = append(neighbours, other)
		}
	}
	return neighbours, nil
}

// hostsInMapping returns the list that repeats, or nil if the text is no mapping.
func hostsInMapping(mapping string, size int) []int {
	p := mappingParser{rest: mapping, size: size}
	if !p.skip("(vector,") || !p.list(0) || p.rest != ")" {
		return nil
	}
	return p.hosts
}

// keepsAllApart reports whether a mapping gives each PE a host of its own.
func keepsAllApart(mapping string, size int) bool {
	hosts := hostsInMapping(mapping, size)
	slices.Sort(hosts)
	return len(slices.Compact(hosts)) == size
}

// A mappingParser's methods report whether the text was well formed.
type mappingParser struct {
	rest  string
	size  int
	hosts []int // by rank; never more than size, whatever the text says
}

func (p *mappingParser) list(depth int) bool {
	const maxDepth = 16
	for more := true; more; more = p.skip(",") {
		if p.skip("[") {
			if depth == maxDepth || !p.rounds(depth+1) {
				return false
			}
		} else if !p.block() {
			return false
		}
	}
	return true
}

func (p *mappingParser) rounds(depth int) bool {
	start, rounds := len(p.hosts), 0
	if !p.list(depth) || !p.number("]x", &rounds) || rounds == 0 {
		return false
	}
	length := len(p.hosts) - start
	for i := length; i < length*rounds && len(p.hosts) < p.size; i++ {
		p.hosts = append(p.hosts, p.hosts[start+i%length])
	}
	return true
}

func (p *mappingParser) block() bool {
	first, hosts, each := 0, 1, 1
	isTriple := p.skip("(")
	if !p.number("", &first) {
		return false
	}
	if isTriple && (!p.number(",", &hosts) || !p.number(",", &each) || !p.skip(")") || hosts*each == 0) {
		return false
	}
	for i := 0; i < hosts*each && len(p.hosts) < p.size; i++ {
		p.hosts = append(p.hosts, first+i/each)
	}
	return true
}

// number reads prefix and then a number, small enough to multiply by another.
func (p *mappingParser) number(prefix string, n *int) bool {
	if !p.skip(prefix) {
		return false
	}
	rest := strings.TrimLeft(p.rest, "0123456789")
	value, err := strconv.ParseInt(p.rest[:len(p.rest)-len(rest)], 10, 32)
	*n, p.rest = int(value), rest
	return err == nil
}

func (p *mappingParser) skip(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

// neighboursInList reads PMIx's list of local peers, such as "0,2,4".
func neighboursInList(list string, rank, size int) ([]int, error) {
	var neighbours []int
	for word := range strings.SplitSeq(list, ",") {
		other, err := strconv.Atoi(word)
		if err != nil || other < 0 || other >= size {
			return nil, fmt.Errorf("%.80q is not a list of ranks in a job of %d", list, size)
		}
		neighbours = append(neighbours, other)
	}
	if !slices.Contains(neighbours, rank) {
		return nil, fmt.Errorf("PE %d is missing from its own host's list, %.80q", rank, list)
	}
	slices.Sort(neighbours)
	return slices.Compact(neighbours), nil
}
