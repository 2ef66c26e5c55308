// Package bench is the sweep in Go: it times each family of calls of a package, at many sizes and in several settings.
// bench/c/sweep.c does the same work under the same names, for any OpenSHMEM library.
package bench

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// Basic names a few rows that stand for all.
const Basic = "basic"

// Rows whose names start so wait in no blocking call. They run only if a prefix names them.
const unattended = "unattended"

//go:embed basic.txt
var basicRows string

const (
	largest   = 4 << 20
	plainCopy = 64 << 10
	small     = 512
)

var sizes = []int{8, 32, 128, small, 2 << 10, 8 << 10, plainCopy, 512 << 10, largest}

// rooms has the largest transfer of each setting.
var rooms = map[string]int{"one": largest, "many": 8 << 10, "small": small, "context": 8 << 10}

// All PEs call the kinds from meeting on, and only PE 0 the others.
type kind int

const (
	word kind = iota
	copying
	strided
	local
	locking
	meeting
	together
)

type family struct {
	name string
	kind kind
	body func(w *sweep, s *setting, words, n int)
}

var familiesOf = map[string][]family{"shmem": shmemFamilies, "upc": upcFamilies, "access": accessFamilies}

// A row is one family's call, of one size, in one setting.
type row struct {
	family
	bytes   int
	setting string
}

// String ends in * if the row only copies so much that memory sets its speed.
func (r row) String() string {
	name := fmt.Sprintf("%s/%d/%s", r.name, r.bytes, r.setting)
	if r.kind == copying && r.bytes >= plainCopy {
		name += "*"
	}
	return name
}

func (r row) exists() bool {
	hasSizes := r.kind == copying || r.kind == strided || r.kind == together
	switch {
	case r.bytes > rooms[r.setting] || r.bytes > sizes[0] && !hasSizes:
		return false
	case r.kind == local:
		return r.setting != "context"
	}
	return r.kind < local || r.setting == "one"
}

func (r row) isNamedBy(prefix string) bool {
	return strings.HasPrefix(r.String(), prefix) && strings.HasPrefix(r.name, unattended) == strings.HasPrefix(prefix, unattended)
}

// Options choose the rows, and say how to run them.
type Options struct {
	Package  string   // shmem, upc or access
	Prefixes []string // of the rows' names, or Basic
	Threads  bool     // a second goroutine makes the same calls, while PE 1 sleeps
	Count    int      // repeats all rows, if above 1
	Divisor  int      // shortens the rounds, if above 1
}

// Check returns an error that names a prefix with no row.
func (o Options) Check() error {
	for _, prefix := range o.Prefixes {
		o.Prefixes = []string{prefix}
		if len(o.rows()) == 0 {
			return fmt.Errorf("no row of package %s starts with %q; try %s, or one of %s", o.Package, prefix, Basic, strings.Join(Families(o.Package), ", "))
		}
	}
	return nil
}

// Families returns the first parts of the names of a package's rows.
func Families(pkg string) (names []string) {
	for _, f := range familiesOf[pkg] {
		names = append(names, f.name)
	}
	return names
}

func (o Options) settings() []string {
	switch {
	case o.Threads:
		return []string{"context"}
	case o.Package == "shmem":
		return []string{"one", "many", "small", "context"}
	}
	return []string{"one", "many", "small"}
}

func (o Options) rows() (rows []row) {
	prefixes := o.Prefixes
	if slices.Contains(prefixes, Basic) {
		prefixes = slices.Concat(prefixes, strings.Fields(basicRows))
	}
	for _, f := range familiesOf[o.Package] {
		for _, setting := range o.settings() {
			for _, bytes := range sizes {
				r := row{f, bytes, setting}
				if r.exists() && slices.ContainsFunc(prefixes, r.isNamedBy) {
					rows = append(rows, r)
				}
			}
		}
	}
	return rows
}
