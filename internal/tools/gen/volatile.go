package gen

import (
	"fmt"
	"slices"
	"strings"
)

// OpenSHMEM 1.3 and Open MPI declare the words of waits and locks as volatile, and programs still do.

var wordTypes = slices.Concat(shorts, amoTypes)

// watched returns the type of the words to which the first parameter points, if they may be volatile.
func (f Function) watched() (Type, bool) {
	if f.Topic != "wait" && f.Topic != "lock" && f.Op != "signal_wait_until" {
		return Type{}, false
	}
	return wordTypes[slices.IndexFunc(wordTypes, func(t Type) bool { return t.C+" *" == f.Params[0].Type })], true
}

func (t Type) wordPointer() string { return "shmemx_" + t.Name + "_ptr" }

// wordPointers returns the definitions of the parameter types that take volatile words in C.
func wordPointers() string {
	var out strings.Builder
	for _, t := range wordTypes {
		fmt.Fprintf(&out, "SHMEMX_WORD_POINTER(%s, %s, SHMEMX_WORDS%s);\n", t.wordPointer(), t.C, strings.TrimLeft(t.Core, "UINT"))
	}
	return out.String()
}

func (f Function) withFirstParam(cType string) Function {
	f.Params = slices.Clone(f.Params)
	f.Params[0].Type = cType
	return f
}

// publicPrototype returns the function's declaration in shmem.h.
func (f Function) publicPrototype() string {
	if t, ok := f.watched(); ok {
		f = f.withFirstParam(t.wordPointer())
	}
	return f.Prototype(f.Name)
}

// volatileOverloads returns the C++ definitions, typed and generic, that take volatile words.
func volatileOverloads() string {
	out := guarded{}
	add := func(since version, name string, f Function) {
		if t, ok := f.watched(); ok {
			word := f.Params[0].Name
			out.add(since, fmt.Sprintf("static inline %s { return %s(%s); }\n",
				f.withFirstParam("shmemx_volatile<"+t.C+">").Prototype(name), f.Name, strings.Replace(f.Arguments(), word, word+".plain", 1)))
		}
	}
	for _, f := range Functions() {
		add(f.since(), f.Name, f)
	}
	for _, g := range Generics() {
		for _, f := range g.Plain {
			if !g.isFunction(f) {
				add(g.since(f), g.Name, f)
			}
		}
	}
	return out.String()
}
