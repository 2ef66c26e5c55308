package capi_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestSourcesForOtherLibraries(t *testing.T) {
	t.Parallel()
	c := []string{"gcc -std=c89", "gcc -std=c11", "clang -std=c89", "clang -std=c11"}
	cxx := []string{"g++ -xc++ -std=c++98", "g++ -xc++ -std=c++17", "clang++ -xc++ -std=c++98", "clang++ -xc++ -std=c++17"}
	for _, source := range []struct {
		file, flags string
		compilers   []string
	}{
		{"volatile.c", "-pedantic", c},
		{"volatile.c", "-pedantic", cxx},
		{"volatile.c", "-pedantic -O2", []string{c[1], c[2], cxx[1], cxx[2]}},
		{"profiler.c", "-O2", c},
		{"profiler.c", "-pedantic -O2 -DSHMEMX_NO_GENERICS", c[:1]},
		{"profiler.c", "-pedantic -O2", cxx},
		{"complex.cc", "-pedantic", cxx},
		{"wtime.c", "-pedantic", []string{c[0], cxx[0]}},
	} {
		for _, compiler := range source.compilers {
			t.Run(source.file+" "+compiler, func(t *testing.T) {
				line := strings.Fields(compiler + " " + source.flags + " testdata/sources/" + source.file)
				testjob.Run(t, 3, testjob.CompileWith(t, line[0], line[1:]...)).Output(t)
			})
		}
	}
}

func TestOverloadsRefuseOtherTypes(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "c++")
	for body, compiles := range map[string]bool{
		"std::complex<double> *p = 0; shmem_complexd_sum_reduce(0, p, p, 0);": true,
		"std::complex<float> *p = 0; shmem_complexd_sum_reduce(0, p, p, 0);":  false,
		"pair<double> *p = 0; shmem_sum_reduce(0, p, p, 0);":                  false,
		"volatile int *p = 0; shmem_set_lock(p);":                             false,
	} {
		text := "#include <complex>\n#include <shmem.h>\ntemplate <class T> struct pair { T a, b; };\nvoid f() { " + body + " }\n"
		out, err := exec.Command(testjob.Tool(t, "oshc++"), "-fsyntax-only", testjob.Source("types.cc", text)).CombinedOutput()
		if (err == nil) != compiles {
			t.Errorf("%s: compiles is %t, want %t\n%s", body, err == nil, compiles, out)
		}
	}
}

// The compiler may warn that the types differ.
func TestWaitsTakeAtomicWords(t *testing.T) {
	t.Parallel()
	source := testjob.Source("atomic.c", "#include <shmem.h>\n_Atomic long flag;\nvoid f(void) { shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); }\n")
	for _, compiler := range []string{"gcc", "clang"} {
		t.Run(compiler, func(t *testing.T) {
			testjob.Need(t, compiler)
			testjob.Do(t, "env", "OSHMEM_CC="+compiler, testjob.Tool(t, "oshcc"), "-fsyntax-only", source)
		})
	}
}

func TestOnlyShmem4pySeesItsFlags(t *testing.T) {
	t.Parallel()
	source := testjob.Source("flags.c", "#include <shmem.h>\n")
	itsFolder := "-I" + filepath.Dir(filepath.Dir(testjob.WriteFile(filepath.Join(t.TempDir(), "libshmem", "fallback.h"), "")))
	for _, c := range []struct {
		flags []string
		want  int
	}{{nil, 0}, {[]string{"-D_CFFI_"}, 0}, {[]string{itsFolder}, 0}, {[]string{"-D_CFFI_", itsFolder}, 20}} {
		macros := testjob.Do(t, append([]string{testjob.Tool(t, "oshcc"), "-E", "-dM", source}, c.flags...)...)
		if got := strings.Count(macros, "#define PySHMEM_"); got != c.want {
			t.Errorf("with %q there are %d flags, want %d", c.flags, got, c.want)
		}
	}
}

func TestFortranExample(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "gfortran")
	program := filepath.Join(t.TempDir(), "squares")
	testjob.Do(t, testjob.Tool(t, "oshfort"), "-O2", "-std=f2008", "-Wall", "-Wextra", "-Werror", "-o", program, "../../examples/fortran/squares.f90")
	for n, want := range map[int]string{1: "0\n", 4: "0 1 4 9\n"} {
		if got := testjob.Run(t, n, program).Output(t); got != want {
			t.Errorf("on %d PEs got %q, want %q", n, got, want)
		}
	}
}

func TestOlderVersionsHideLaterNames(t *testing.T) {
	t.Parallel()
	for version := 100; version <= 106; version++ {
		for _, compiler := range []string{"gcc -std=c11", "g++ -xc++"} {
			t.Run(fmt.Sprint(version, " ", compiler), func(t *testing.T) {
				line := strings.Fields(fmt.Sprintf("%s -pedantic -DSHMEMX_VERSION=%d testdata/sources/versions.c", compiler, version))
				testjob.Run(t, 2, testjob.CompileWith(t, line[0], line[1:]...)).Output(t)
			})
		}
	}
	for _, version := range []string{"14", "107"} {
		out, err := exec.Command(testjob.Tool(t, "oshcc"), "-E", "-DSHMEMX_VERSION="+version, "testdata/sources/wtime.c").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "SHMEMX_VERSION must be from 100 to 106") {
			t.Errorf("version %s is not refused (%v)", version, err)
		}
	}
}
