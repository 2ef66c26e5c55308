package gen

import "slices"

// ProbeArguments returns the parameters that the probe NAME__entry carries, in
// order: all that fit a register. A float or a double is carried as its bits.
func (f Function) ProbeArguments() []Param {
	return slices.DeleteFunc(slices.Clone(f.Params), func(p Param) bool { return p.Type == cLongDouble.C || p.Name == "..." })
}

// ProbeResult reports whether the probe NAME__return carries the result.
func (f Function) ProbeResult() bool { return f.Result != "void" && f.Result != cLongDouble.C }

// Returns is false for the one function that has no probe NAME__return.
func (f Function) Returns() bool { return f.Op != "global_exit" }
