package capi_test

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/gen"
	"github.com/farside/farside/internal/tools/testjob"
)

// exports returns the binding of each symbol that the installed library defines.
func exports(t *testing.T) map[string]elf.SymBind {
	library, err := elf.Open(filepath.Join(testjob.Prefix(t), "lib", "libfarside.so"))
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	defined := map[string]elf.SymBind{}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && s.Name != "" {
			defined[s.Name] = elf.ST_BIND(s.Info)
		}
	}
	return defined
}

func namesOf(functions []gen.Function, name func(gen.Function) string) (names []string) {
	for _, f := range functions {
		names = append(names, name(f))
	}
	return names
}

func plainName(f gen.Function) string { return f.Name }

func TestLibraryExportsTheTableAndNothingElse(t *testing.T) {
	t.Parallel()
	defined := exports(t)
	for _, f := range gen.Functions() {
		if defined[f.Name] != elf.STB_WEAK || defined[f.Twin()] != elf.STB_GLOBAL {
			t.Errorf("want a weak %s and a global %s", f.Name, f.Twin())
		}
		delete(defined, f.Name)
		delete(defined, f.Twin())
	}
	for _, name := range append(gen.UPCNames, gen.BindingName, "shmemx_wtime", "shmemx_states", "shmemx_failed_polls", "shmemx_compare_twins") {
		if defined[name] != elf.STB_GLOBAL {
			t.Errorf("want a global %s", name)
		}
		delete(defined, name)
	}
	for name := range defined {
		if !strings.HasPrefix(name, "farside_check_") { // for capi/hooks
			t.Errorf("%s is exported", name)
		}
	}
}

func TestNoExtensionCountsAsStandard(t *testing.T) {
	t.Parallel()
	standard := namesOf(slices.DeleteFunc(gen.Functions(), func(f gen.Function) bool { return !f.Standard }), plainName)
	for _, name := range standard {
		if strings.HasPrefix(name, "shmemx_") {
			t.Errorf("%s is an extension", name)
		}
	}
}

func inlinedFunctions() []gen.Function {
	return slices.DeleteFunc(familyFunctions(), func(f gen.Function) bool { return !f.IsInlined() })
}

// buildNames returns the program for a form. Only that for C++ has its functions, as only that needs its compiler.
func buildNames(t *testing.T, form string) string {
	object := func(wrapper, file, text string, flags ...string) string {
		return testjob.Compile(t, wrapper, append(flags, "-fwrapv", "-Itestdata/names", "-c", testjob.Source(file, text))...)
	}
	named := object("oshcc", "named.c", adapters("named_functions", familyFunctions(), nameOrTwin))
	if form == "inlined" {
		named = object("oshcc", "inlined.c", adapters("named_functions", inlinedFunctions(), plainName), "-O1")
	}
	args, _ := filepath.Glob("testdata/names/*.c") // the pattern is valid
	args = append(args, "-O1",
		object("oshcc", "types.c", typeDefinitions()),
		named,
		object("oshcc", "c11.c", adapters("c11_functions", genericFunctions(), genericName)))
	if form == "c++" {
		args = append(args, object("oshc++", "cxx.cc", adapters("cxx_functions", genericFunctions(), genericName)), "-lstdc++")
	} else {
		args = append(args, object("oshcc", "no_cxx.c", adapters("cxx_functions", nil, genericName)))
	}
	return testjob.Compile(t, "oshcc", args...)
}

func TestEveryName(t *testing.T) {
	t.Parallel()
	generics := namesOf(genericFunctions(), plainName)
	for form, want := range map[string][]string{
		"plain": namesOf(gen.Functions(), plainName), "twin": namesOf(gen.Functions(), gen.Function.Twin), "c11": generics, "c++": generics,
		"inlined": namesOf(inlinedFunctions(), plainName),
	} {
		sizes := []int{1, 2, 3}
		if form == "plain" { // which the other forms call
			sizes = append(sizes, 17) // above 16 PEs, the core runs every round of a collective
		}
		for _, n := range sizes {
			t.Run(fmt.Sprint(form, "/", n), func(t *testing.T) {
				checked := testjob.SortedLines(testjob.Run(t, n, buildNames(t, form), form).Output(t))
				if form != "plain" && form != "twin" { // those lack the start and the end
					checked = slices.DeleteFunc(checked, func(name string) bool { return !slices.Contains(want, name) })
				}
				wantSameNames(t, checked, want)
			})
		}
	}
}
