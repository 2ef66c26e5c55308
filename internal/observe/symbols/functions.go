package symbols

import (
	"debug/dwarf"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// FunctionAt names the function that has an instruction, or is empty.
func (f *File) FunctionAt(address uint64) string {
	for _, s := range f.functions {
		if s.Start <= address && address < s.End {
			return readable(s.Name)
		}
	}
	return ""
}

// readable leaves out what compilers add to a part or a copy of a function, as in main.cold.
func readable(name string) string {
	if text, err := demangle.ToString(name, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones); err == nil {
		return text
	}
	if plain, _, _ := strings.Cut(name, "."); plain != "" {
		return plain
	}
	return name
}

// nameOf names the function of an inlined call. Its entry leads to a definition, and maybe on to a declaration.
func (f *File) nameOf(e *dwarf.Entry) string {
	const longestChain = 4
	entries := f.debug.Reader()
	for i := 0; e != nil && i < longestChain; i++ {
		for _, attribute := range []dwarf.Attr{dwarf.AttrLinkageName, dwarf.AttrName} {
			if name, has := e.Val(attribute).(string); has {
				return readable(name)
			}
		}
		next, has := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !has {
			if next, has = e.Val(dwarf.AttrSpecification).(dwarf.Offset); !has {
				break
			}
		}
		entries.Seek(next)
		e, _ = entries.Next() // or nil
	}
	return ""
}
