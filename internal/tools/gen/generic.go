package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Generic is a type-generic name, such as shmem_put, and the functions that it chooses among.
type Generic struct {
	Name         string
	Plain, OnCtx []Function
}

// Generics returns the type-generic names, with one function for each distinct C type.
func Generics() []Generic {
	var all []Generic
	for _, f := range Functions() {
		// The standard gives the active-set reductions and the old wait no generic form.
		if f.Type.Name == "" || f.Type.Size != "" || strings.HasSuffix(f.Op, "_to_all") || f.Op == "wait" {
			continue
		}
		name := "shmem_" + f.Op
		i := slices.IndexFunc(all, func(g Generic) bool { return g.Name == name })
		if i < 0 {
			i, all = len(all), append(all, Generic{Name: name})
		}
		choices := &all[i].Plain
		if f.Ctx {
			choices = &all[i].OnCtx
		}
		if !slices.ContainsFunc(*choices, func(other Function) bool { return other.Type.builtIn() == f.Type.builtIn() }) {
			*choices = append(*choices, f)
		}
	}
	return all
}

func (t Type) builtIn() string { return cmp.Or(t.Same, t.C) }

// selection returns the associations of a _Generic on the first pointer to the element type.
func selection(choices []Function) (position int, associations string) {
	var items []string
	for _, f := range choices {
		position = slices.IndexFunc(f.Params, func(p Param) bool { return strings.HasSuffix(p.Type, "*") })
		items = append(items, fmt.Sprintf("%s *: %s", f.Type.C, f.Name))
		if strings.HasPrefix(f.Params[position].Type, "const") {
			items = append(items, fmt.Sprintf("const %s *: %s", f.Type.C, f.Name))
		}
		if f.Topic == "wait" { // as earlier versions of the standard declared them
			items = append(items, fmt.Sprintf("volatile %s *: %s", f.Type.C, f.Name))
		}
	}
	return position, strings.Join(items, ", \\\n    ")
}

// macro returns the C11 definition. With a context in front, the pointer comes one place later.
func (g Generic) macro() string {
	if len(g.Plain) == 0 {
		return ""
	}
	position, plain := selection(g.Plain)
	if len(g.OnCtx) > 0 {
		_, onCtx := selection(g.OnCtx)
		plain = fmt.Sprintf("shmem_ctx_t: _Generic(SHMEMX_ARGUMENT1(__VA_ARGS__, 0), \\\n    %s, \\\n    default: shmemx_type_not_supported), \\\n    %s", onCtx, plain)
	}
	return fmt.Sprintf("#define %s(...) _Generic(SHMEMX_ARGUMENT%d(__VA_ARGS__, 0), \\\n    %s)(__VA_ARGS__)\n", g.Name, position, plain)
}

// addMacros adds a definition for each set of choices that the name has had, as a selection can name only what is declared.
func (g Generic) addMacros(macros guarded) {
	first := firstVersion
	for v := firstVersion; v <= lastVersion; v++ {
		if macro := g.in(v).macro(); v == lastVersion || macro != g.in(v+1).macro() {
			macros[span{first, v}] += macro
			first = v + 1
		}
	}
}

// isFunction reports whether the library has a function with the generic name and the parameters of f.
func (g Generic) isFunction(f Function) bool { return g.Name == "shmem_wait_until" && f.Type == cLong }

// addOverloads adds the C++ definitions.
func (g Generic) addOverloads(overloads guarded) {
	for _, f := range slices.Concat(g.Plain, g.OnCtx) {
		if g.isFunction(f) {
			continue
		}
		overloads.add(g.since(f), fmt.Sprintf("static inline %s { return %s(%s); }\n", f.Prototype(g.Name), f.Name, f.Arguments()))
	}
}
