package probes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Probe is the entry to a function or the return from it.
type Probe struct {
	Function
	IsReturn bool
	// Values is what the probe carries. Where the library disagrees with the descriptor,
	// nobody can tell which name belongs to which value, so they are arg1, arg2 and so on.
	Values []Value
	// Fault says how the library disagrees, or is empty.
	Fault     string
	IsMissing bool

	sites []site
}

// Mark returns the probe's name in the library.
func (p Probe) Mark() string {
	if p.IsReturn {
		return p.Name + "__return"
	}
	return p.Name + "__entry"
}

// List returns the probes of the functions as described.
func List(functions []Function) []Probe {
	var list []Probe
	for _, f := range functions {
		list = append(list, Probe{Function: f, Values: f.Arguments})
		if f.Result == nil {
			continue
		}
		exit := Probe{Function: f, IsReturn: true}
		if f.Result.Type != Void {
			exit.Values = []Value{*f.Result}
		}
		list = append(list, exit)
	}
	return list
}

// Provider returns the provider that has the most probes of the list.
func (lib *Library) Provider(list []Probe) string {
	best, most := "", -1
	for _, provider := range lib.providers() {
		found := 0
		for _, p := range list {
			if lib.sites[provider][p.Mark()] != nil {
				found++
			}
		}
		if found > most {
			best, most = provider, found
		}
	}
	return best
}

// Match compares the list with a provider's probes, and notes each fault in the list.
// It returns how many more probes the provider has.
func (lib *Library) Match(list []Probe, provider string) (undescribed int, err error) {
	found := lib.sites[provider]
	if found == nil {
		return 0, fmt.Errorf("%s has no probes of the provider %q, only of %q", lib.path, provider, lib.providers())
	}
	undescribed = len(found)
	for i := range list {
		p := &list[i]
		if p.sites = found[p.Mark()]; p.sites == nil {
			p.IsMissing, p.Fault = true, "missing from the library"
			continue
		}
		undescribed--
		if counts := argumentCounts(p.sites); len(counts) > 1 || counts[0] != len(p.Values) {
			p.Fault = fmt.Sprintf("wrong argument count: %d in the descriptor, %s in the library", len(p.Values), alternatives(counts))
			p.Values = numbered(counts[0])
		}
	}
	return undescribed, nil
}

// argumentCounts returns the numbers of arguments that the sites have, in order. There is usually one.
func argumentCounts(sites []site) (counts []int) {
	for _, s := range sites {
		counts = append(counts, len(s))
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

func alternatives(counts []int) string {
	words := make([]string, len(counts))
	for i, count := range counts {
		words[i] = strconv.Itoa(count)
	}
	return strings.Join(words, " or ")
}

func numbered(count int) []Value {
	values := make([]Value, count)
	for i := range values {
		values[i] = Value{Name: "arg" + strconv.Itoa(i+1), Type: Hex}
	}
	return values
}
