// Package placement decides which host each PE runs on, and which of that host's CPUs it may use.
package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Unit is a part of a cluster, under the name that mpirun gives it.
type Unit string

// The units. Caches are units too.
const (
	None   Unit = "none" // of a binding
	Slot   Unit = "slot" // of a mapping
	Node   Unit = "node"
	Socket Unit = "socket"
	NUMA   Unit = "numa"
	Core   Unit = "core"
	Thread Unit = "hwthread"
)

var (
	partsOfHost = []Unit{Thread, Core, "l1cache", "l2cache", "l3cache", NUMA, Socket}
	otherNames  = map[string]Unit{"package": Socket, "board": Node}
)

func unitNamed(name string) Unit { return cmp.Or(otherNames[name], Unit(name)) }

// IsCPU reports whether a PE that is bound to u has one CPU.
func (u Unit) IsCPU() bool { return u == Core || u == Thread }

// A Policy is what --map-by and --bind-to ask for. The zero Policy fills the hosts in order, and pins nothing.
type Policy struct {
	Mapping Mapping
	Binding Binding
}

// A Mapping says how PEs are dealt out. A pointer to one is a flag value.
type Mapping struct {
	Unit     Unit // which the PEs take in turn; empty if not given
	PerUnit  int  // from ppr: each unit takes so many consecutive PEs, and no more
	CPUsEach int  // from PE=
}

func (m *Mapping) String() string {
	text := string(m.Unit)
	if m.PerUnit > 0 {
		text = fmt.Sprintf("ppr:%d:%s", m.PerUnit, text)
	}
	if m.CPUsEach > 0 {
		text += ":PE=" + strconv.Itoa(m.CPUsEach)
	}
	return text
}

// Type shows what Set accepts.
func (*Mapping) Type() string { return "[ppr:N:]UNIT[:PE=N]" }

// Set reads a mapping as mpirun does.
func (m *Mapping) Set(text string) (err error) {
	words := strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", ":"), ":")
	var read Mapping
	if words[0] == "ppr" && len(words) > 2 {
		if read.PerUnit, err = count("ppr:", words[1]); err != nil {
			return err
		}
		words = words[2:]
	}
	read.Unit = cmp.Or(unitNamed(words[0]), Slot)
	if !slices.Contains(partsOfHost, read.Unit) && read.Unit != Node && (read.Unit != Slot || read.PerUnit > 0) {
		return errors.New("want slot, node, socket, numa or core, or ppr:N: before any but slot")
	}
	for _, modifier := range words[1:] {
		switch cpus, isCount := strings.CutPrefix(modifier, "pe="); {
		case isCount:
			if read.CPUsEach, err = count("PE=", cpus); err != nil {
				return err
			}
		case modifier != "oversubscribe" && modifier != "hwtcpus": // both always hold
			return fmt.Errorf("the modifier %q is not supported; only PE=N and OVERSUBSCRIBE are", modifier)
		}
	}
	*m = read
	return nil
}

func count(prefix, text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("want a number from 1 to 65535 after %s", prefix)
	}
	return int(n), nil
}

// IsCyclic reports whether consecutive PEs go to different hosts.
func (m Mapping) IsCyclic() bool { return m.Unit == Node && m.PerUnit == 0 }

// CountsParts reports whether a host's slots depend on what the host is made of.
func (m Mapping) CountsParts() bool { return m.PerUnit > 0 && m.Unit != Node }

// A Binding is the unit that each PE is pinned to, or empty if not given. A pointer to one is a flag value.
type Binding Unit

func (b *Binding) String() string { return string(*b) }

// Type shows what Set accepts.
func (*Binding) Type() string { return "UNIT" }

// Set reads a binding as mpirun does.
func (b *Binding) Set(text string) error {
	words := strings.Split(strings.ReplaceAll(strings.ToLower(text), ",", ":"), ":")
	unit := unitNamed(words[0])
	if unit == Node {
		unit = None
	}
	if unit != None && !slices.Contains(partsOfHost, unit) {
		return errors.New("want core, socket, numa or none")
	}
	for _, modifier := range words[1:] {
		if modifier != "overload-allowed" && modifier != "if-supported" { // both always hold
			return fmt.Errorf("the modifier %q is not supported; for several cores each, use --map-by slot:PE=N", modifier)
		}
	}
	*b = Binding(unit)
	return nil
}

// Bound returns the unit that each PE is pinned to. A mapping onto parts of a host would mean nothing without one.
func (p Policy) Bound() Unit {
	switch m := p.Mapping; {
	case p.Binding != "":
		return Unit(p.Binding)
	case m.CPUsEach > 0:
		return Core
	case slices.Contains(partsOfHost, m.Unit):
		return m.Unit
	}
	return None
}

// Spread returns the unit over which a host's PEs are dealt, which is Slot if they only take its CPUs in order.
func (p Policy) Spread() Unit {
	switch unit := cmp.Or(p.Mapping.Unit, Unit(p.Binding)); {
	case unit == Node && !p.Bound().IsCPU() && p.Bound() != None:
		return p.Bound()
	case !slices.Contains(partsOfHost, unit), unit.IsCPU() && p.Mapping.PerUnit == 0:
		return Slot
	default:
		return unit
	}
}

// RanksBy reports whether the ranks come out as mpirun's --rank-by would have them.
func (p Policy) RanksBy(name string) bool {
	m, unit := p.Mapping, unitNamed(strings.ToLower(name))
	if unit == Slot || unit == "fill" || unit.IsCPU() {
		return !m.IsCyclic() && (m.PerUnit > 0 || p.Spread() == Slot)
	}
	return unit == m.Unit && m.PerUnit <= 1
}
