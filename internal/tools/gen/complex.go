package gen

import (
	"fmt"
	"slices"
	"strings"
)

// complexOverloads returns the C++ definitions, typed and generic, that take std::complex.
func complexOverloads() string {
	out := guarded{}
	for _, f := range Functions() {
		out.add(f.since(), f.complexOverload(f.Name))
	}
	for _, g := range Generics() {
		for _, f := range g.Plain {
			out.add(g.since(f), f.complexOverload(g.Name))
		}
	}
	return out.String()
}

// complexOverload returns nothing for a function on other types.
func (f Function) complexOverload(name string) string {
	part, isComplex := strings.CutSuffix(f.Type.C, " _Complex")
	if !isComplex {
		return ""
	}
	arguments := f.list(func(p Param) string {
		if strings.Contains(p.Type, f.Type.C) {
			return fmt.Sprintf("shmemx_native<%s>(%s)", f.Type.C, p.Name)
		}
		return p.Name
	}, "")
	f.Params = slices.Clone(f.Params)
	for i, p := range f.Params {
		class := "shmemx_complex<" + part + ">"
		if p.Name != "dest" { // only dest is deduced, so that the others may be null
			class = "typename shmemx_same<" + class + " >::type"
		}
		f.Params[i].Type = strings.Replace(p.Type, f.Type.C, class, 1)
	}
	return fmt.Sprintf("template <template <typename> class shmemx_complex> static inline %s { return %s(%s); }\n", f.Prototype(name), f.Name, arguments)
}
