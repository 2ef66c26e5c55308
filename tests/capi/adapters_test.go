package capi_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/farside/farside/internal/tools/gen"
)

// This file writes the C that ties the table to the checks in testdata/names.

// familyFunctions returns the functions that have adapters. The rest are called in single.c.
func familyFunctions() []gen.Function {
	return slices.DeleteFunc(gen.Functions(), func(f gen.Function) bool {
		return !slices.Contains([]string{"rma", "atomic", "signal", "collective", "wait"}, f.Topic)
	})
}

// genericFunctions returns those that a generic name can stand for, typedefs included.
func genericFunctions() []gen.Function {
	generic := map[string]bool{}
	for _, g := range gen.Generics() {
		generic[g.Name] = true
	}
	return slices.DeleteFunc(familyFunctions(), func(f gen.Function) bool {
		byHandle := slices.Contains([]string{"shmem_sync", "shmem_signal_set", "shmem_signal_add"}, genericName(f))
		return !byHandle && (!generic[genericName(f)] || f.Type.Name == "" || f.Type.Size != "")
	})
}

func genericName(f gen.Function) string { return "shmem_" + strings.TrimPrefix(f.Op, "team_") }

func nameOrTwin(f gen.Function) string { return fmt.Sprintf("(twin ? %s : %s)", f.Twin(), f.Name) }

// elementType returns what a function's elements are checked as.
func elementType(f gen.Function) (name, c string) {
	c = cmp.Or(f.Type.C, "char")
	if f.Type.Size != "" {
		c = map[string]string{"1": "uint8_t", "2": "uint16_t", "4": "uint32_t", "8": "uint64_t", "16": "unsigned __int128"}[f.Type.Size]
	}
	return strings.NewReplacer(" ", "", "_", "").Replace(c), c
}

func typeDefinitions() string {
	definitions := map[string]bool{}
	for _, f := range familyFunctions() {
		name, c := elementType(f)
		macro := "INTEGER"
		if strings.Contains(c, "Complex") {
			macro = "COMPLEX"
		} else if c == "float" || strings.Contains(c, "double") {
			macro = "REAL"
		}
		definitions[fmt.Sprintf("%s(%s, %s);\n", macro, name, c)] = true
	}
	return "#include \"types.h\"\n" + strings.Join(slices.Sorted(maps.Keys(definitions)), "")
}

// adapters returns a source file that defines a list of struct function.
func adapters(list string, functions []gen.Function, callee func(gen.Function) string) string {
	var code, entries strings.Builder
	for i, f := range functions {
		var arguments []string
		for _, p := range f.Params {
			if slices.Contains([]string{"value", "cond", "cmp_value"}, p.Name) {
				arguments = append(arguments, fmt.Sprintf("*(%s *)a->%s", p.Type, p.Name))
			} else {
				arguments = append(arguments, fmt.Sprintf("(%s)a->%s", p.Type, p.Name))
			}
		}
		call := callee(f) + "(" + strings.Join(arguments, ", ") + ")"
		if f.Result != "void" {
			call = fmt.Sprintf("*(%s *)a->result = %s", f.Result, call)
		}
		element, _ := elementType(f)
		fmt.Fprintf(&code, "extern const struct type type_%s;\nstatic void call%d(struct arguments *a) { (void)a; %s; }\n", element, i, call)
		fmt.Fprintf(&entries, "{%q, %q, &type_%s, %t, %t, check_%s, call%d},\n",
			f.Name, strings.Replace(f.Op, "SIZE", "", 1), element, f.Ctx, strings.Contains(call, "PE_start"), f.Topic, i)
	}
	return fmt.Sprintf("#include \"names.h\"\n%sconst struct function %s[] = {\n%s{0, 0, 0, 0, 0, 0, 0}};\n", &code, list, &entries)
}
