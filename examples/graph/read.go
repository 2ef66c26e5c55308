package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

// heading matches the first line of SNAP's CSV files.
var heading = regexp.MustCompile(`(?i)^"?(from|source|src|(numeric_)?(id|node)_?1)"?,`)

// readEdges returns this PE's share of an edge list. Each line has two IDs, and perhaps further columns. A comment starts with # or %.
// If one says "Undirected graph", as SNAP's do, each edge also goes the other way.
func readEdges(world *shmem.Team, paths []string, undirected bool) (edges [][2]uint64, err error) {
	err = dist.Lines(world, paths, func(line string) error {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == '%' {
			undirected = undirected || strings.Contains(line, "Undirected graph")
			return nil
		}
		from, rest := field(line)
		to, _ := field(rest)
		a, errFrom := strconv.ParseUint(from, 10, 64)
		b, errTo := strconv.ParseUint(to, 10, 64)
		if errFrom == nil && errTo == nil {
			edges = append(edges, [2]uint64{a, b})
		} else if !heading.MatchString(line) {
			return fmt.Errorf("want two whole numbers below 2^64, got %.80q", line)
		}
		return nil
	})
	if err != nil || !slices.Contains(shmem.Gather(world, undirected), true) {
		return edges, err
	}
	for _, e := range edges {
		if e[0] != e[1] {
			edges = append(edges, [2]uint64{e[1], e[0]})
		}
	}
	return edges, nil
}

func field(line string) (first, rest string) {
	const separators = " \t,;"
	end := strings.IndexAny(line, separators)
	if end < 0 {
		return line, ""
	}
	return line[:end], strings.TrimLeft(line[end:], separators)
}
