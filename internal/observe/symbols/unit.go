package symbols

import (
	"debug/dwarf"
	"slices"
)

// A unit has the lines of one compilation, which take long to read.
type unit struct {
	rows    []row
	inlined []inlinedCall // the outer ones first
}

type row struct {
	start, end uint64
	line       Line
}

type inlinedCall struct {
	ranges [][2]uint64
	from   Line
	entry  *dwarf.Entry
}

func (f *File) findLines(address uint64) (lines []Line) {
	entries := f.debug.Reader()
	head, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	u := f.units[head.Offset]
	if u == nil {
		u = f.readUnit(head, entries)
		f.units[head.Offset] = u
	}
	// LineReader.SeekPC fails on tables whose sequences are out of order.
	for i := range u.rows {
		if r := &u.rows[i]; r.start <= address && address < r.end {
			lines = []Line{r.line}
		}
	}
	if lines == nil {
		return nil
	}
	lines[0].Function = f.FunctionAt(address)
	for _, call := range u.inlined {
		if slices.ContainsFunc(call.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			call.from.Function, lines[0].Function = lines[0].Function, f.nameOf(call.entry)
			lines = slices.Insert(lines, 1, call.from)
		}
	}
	return lines
}

// readUnit takes a reader that has just returned the head.
func (f *File) readUnit(head *dwarf.Entry, entries *dwarf.Reader) *unit {
	u := new(unit)
	rows, err := f.debug.LineReader(head)
	if rows == nil || err != nil {
		return u
	}
	var next, before dwarf.LineEntry
	for before.EndSequence = true; rows.Next(&next) == nil; before = next {
		if !before.EndSequence && before.File != nil && before.Address < next.Address {
			u.rows = append(u.rows, row{before.Address, next.Address, Line{Path: before.File.Name, Number: before.Line}})
		}
	}
	for e, err := entries.Next(); e != nil && err == nil && e.Tag != dwarf.TagCompileUnit; e, err = entries.Next() {
		if e.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		ranges, _ := f.debug.Ranges(e) // or none
		file, _ := e.Val(dwarf.AttrCallFile).(int64)
		number, _ := e.Val(dwarf.AttrCallLine).(int64)
		if files := rows.Files(); uint64(file) < uint64(len(files)) && files[file] != nil {
			u.inlined = append(u.inlined, inlinedCall{ranges, Line{Path: files[file].Name, Number: int(number)}, e})
		}
	}
	return u
}
