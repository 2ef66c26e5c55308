package placement

import (
	"fmt"
	"slices"
)

// Slots returns how many PEs a host takes, if the job's size is not given. It may keep so many CPUs busy.
func (p Policy) Slots(h Host, cores int) int {
	if m := p.Mapping; m.PerUnit > 0 {
		return m.PerUnit * len(h.parts(m.Unit))
	}
	return max(cores/max(p.Mapping.CPUsEach, 1), 1)
}

// Pins returns the CPUs of each of a host's PEs, or nil if they are not pinned. PEs share CPUs once all are taken.
func (p Policy) Pins(h Host, pes int) ([][]int, error) {
	if p.Bound() == None {
		return nil, nil
	}
	parts := h.parts(p.Spread())
	for i := range parts {
		parts[i] = h.coresFirst(parts[i])
	}
	var bounds [][]int
	if !p.Bound().IsCPU() {
		bounds = h.parts(p.Bound())
	}
	each, run := max(p.Mapping.CPUsEach, 1), 1
	if p.Mapping.CountsParts() {
		run = p.Mapping.PerUnit
	}
	pins, taken := make([][]int, pes), make([]int, len(parts))
	for pe := range pins {
		i := pe / run % len(parts)
		if each > len(parts[i]) {
			return nil, fmt.Errorf("--map-by %v: a PE cannot have %d CPUs, as the job may use only %d %s", &p.Mapping, each, len(parts[i]), whereIs(p.Spread()))
		}
		for range each {
			pins[pe] = append(pins[pe], parts[i][taken[i]%len(parts[i])])
			taken[i]++
		}
		pins[pe] = widen(pins[pe], bounds)
	}
	return pins, nil
}

func whereIs(unit Unit) string {
	if unit == Slot {
		return "on this host"
	}
	return "in one " + string(unit)
}

// widen adds the rest of each part that cpus touch, and sorts them.
func widen(cpus []int, parts [][]int) []int {
	all := slices.Clone(cpus)
	for _, part := range parts {
		if slices.ContainsFunc(cpus, func(cpu int) bool { return slices.Contains(part, cpu) }) {
			all = append(all, part...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
