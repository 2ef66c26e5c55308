// Package symbols finds lines and variables in an executable or a library.
package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// A File has what one ELF file says. One that cannot be read says nothing.
type File struct {
	path      string
	variables []Variable
	functions []Variable
	debug     *dwarf.Data // or nil
	hasDebug  bool        // it has been looked for
	units     map[dwarf.Offset]*unit
	lines     map[uint64][]Line
}

// A Variable is a global or static one.
type Variable struct {
	Name       string
	Start, End uint64
}

// A Line is a place in a source file.
type Line struct {
	Path     string
	Number   int
	Function string
}

// Open reads a file's symbols.
func Open(path string) *File {
	f := &File{path: path, units: map[dwarf.Offset]*unit{}, lines: map[uint64][]Line{}}
	file, err := elf.Open(path)
	if err != nil {
		return f
	}
	defer file.Close()
	all, err := file.Symbols()
	if err != nil {
		exported, _ := file.DynamicSymbols() // which a stripped file keeps
		all = slices.DeleteFunc(exported, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	}
	for _, s := range all {
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && s.Size > 0 {
			f.variables = append(f.variables, Variable{s.Name, s.Value, s.Value + s.Size})
		} else if elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			f.functions = append(f.functions, Variable{s.Name, s.Value, s.Value + s.Size})
		}
	}
	// Of those that start together, the largest comes last.
	slices.SortFunc(f.variables, func(a, b Variable) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	return f
}

func (f *File) after(address uint64) int {
	i, _ := slices.BinarySearchFunc(f.variables, address, func(v Variable, address uint64) int { return cmp.Or(cmp.Compare(v.Start, address), -1) })
	return i
}

// VariableAt returns the variable that has an address, or nil.
func (f *File) VariableAt(address uint64) *Variable {
	if i := f.after(address) - 1; i >= 0 && address < f.variables[i].End {
		return &f.variables[i]
	}
	return nil
}

// VariableAfter returns the first that starts after an address, or nil.
func (f *File) VariableAfter(address uint64) *Variable {
	if i := f.after(address); i < len(f.variables) {
		return &f.variables[i]
	}
	return nil
}

// String returns the name as the source has it. Compilers add to the names of static variables, and mangle those of C++.
func (v *Variable) String() string {
	name, _, _ := strings.Cut(v.Name, "@")
	if readable, err := demangle.ToString(name, demangle.NoParams); err == nil {
		return readable
	}
	return numbered.ReplaceAllString(name, "")
}

var numbered = regexp.MustCompile(`\.\d+$`)

// Lines returns the line of an instruction, and then those where its function was inlined. It is empty without line tables.
func (f *File) Lines(address uint64) []Line {
	if !f.hasDebug {
		if file, err := elf.Open(f.path); err == nil {
			f.debug, _ = file.DWARF() // or nil
			_ = file.Close()
		}
		f.hasDebug = true
	}
	lines, known := f.lines[address]
	if !known && f.debug != nil {
		lines = f.findLines(address)
		f.lines[address] = lines
	}
	return lines
}

// Optimiser describes the compiler of an instruction, or is empty unless that optimised. It follows Lines.
func (f *File) Optimiser(address uint64) string {
	if f.debug == nil {
		return ""
	}
	unit, err := f.debug.Reader().SeekPC(address)
	if err != nil {
		return ""
	}
	if producer, _ := unit.Val(dwarf.AttrProducer).(string); optimised.MatchString(producer) {
		return producer
	}
	return ""
}

// optimised matches the options that gcc adds to a producer, as does clang with -grecord-command-line.
var optimised = regexp.MustCompile(` -O ?([1-9szg]|fast| |$)`)
