package capi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const inlinedCalls = "testdata/inline/calls.c"

// inPlainJobs starts a test that chooses its own flags for the launcher, as most flags close the inlined path.
func inPlainJobs(t *testing.T) {
	t.Parallel()
	if len(testjob.LauncherFlags()) > 0 {
		t.Skip("this test has its own flags for the launcher")
	}
}

func TestInlinedCallsStayOutOfTheLibrary(t *testing.T) {
	inPlainJobs(t)
	for _, compiler := range []string{
		"gcc -std=c89", "gcc -std=c2x -masm=intel", "gcc -std=c11 -fno-pie -no-pie", "gcc -flto -finstrument-functions",
		"gcc -fpack-struct", "clang -fpack-struct", "g++ -xc++ -std=c++98", "g++ -xc++ -std=c++20",
		"clang -std=c89", "clang -std=c2x -fno-pie -no-pie", "clang++ -xc++ -std=c++98", "clang++ -xc++ -std=c++20",
	} {
		t.Run(compiler, func(t *testing.T) {
			line := append(strings.Fields(compiler), "-O2", "-pedantic", "-Wshadow", "-Wconversion", "-Wcast-qual", inlinedCalls)
			testjob.Run(t, 3, testjob.CompileWith(t, line[0], line[1:]...)).Output(t)
		})
	}
	t.Run("unless the program asks", func(t *testing.T) {
		if r := testjob.Run(t, 1, testjob.Compile(t, "oshcc", "-O2", "-DSHMEMX_NO_INLINE", inlinedCalls)); !strings.Contains(r.Stderr, "SIGSEGV") {
			t.Errorf("want a crash in the library, got %v", r)
		}
	})
}

func TestInliningBringsNoWarnings(t *testing.T) {
	inPlainJobs(t)
	for _, flags := range [][]string{{"-Og"}, {"-O2", "-fsanitize=thread"}} {
		testjob.CompileWith(t, "gcc", append(flags, "-c", inlinedCalls)...)
	}
	for _, text := range []string{
		"#include <shmem.h>\nvoid f(void *to, int wide) { int v = 1; if (wide) shmem_put128(to, &v, 1, 0); else shmem_put32(to, &v, 1, 0); }\n",
		"#include <pshmem.h>\nvoid own(void) { pshmem_quiet(); }\n#pragma weak shmem_quiet = own\n",
	} {
		testjob.CompileWith(t, "gcc", "-O2", "-c", testjob.Source("quiet.c", text))
	}
}

func TestInlinedCallsCompileForArm(t *testing.T) {
	inPlainJobs(t)
	source := testjob.Source("arm.c", "#include <shmem.h>\nlong f(long *a) { return shmem_long_atomic_fetch_inc(a, shmem_my_pe()); }\n")
	object := testjob.CompileWith(t, "clang", "--target=aarch64-linux-gnu", "-ffreestanding", "-O2", "-c", source)
	if !strings.Contains(string(must.Get(os.ReadFile(object))), "shmemx_states") {
		t.Error("the call is not inlined")
	}
}

func TestInlinedCallsKeepExactBounds(t *testing.T) {
	inPlainJobs(t)
	program := testjob.Compile(t, "oshcc", "-O2", "testdata/inline/bounds.c")
	testjob.Run(t, 3, program).Output(t)
	testjob.Run(t, 4, "--virtual-hosts", "2", program).Output(t)
}

func TestInlinedCallsMatchAModel(t *testing.T) {
	inPlainJobs(t)
	program := testjob.Compile(t, "oshcc", "-O2", "testdata/inline/mix.c")
	for seed, flags := range []string{"", "--virtual-hosts 2", "--virtual-hosts 3", "--virtual-hosts 2 --chaos=1"} {
		testjob.Run(t, 5, append(strings.Fields(flags), program, strconv.Itoa(seed+1))...).Output(t)
	}
}

func TestQuietCompletesEveryKindOfStore(t *testing.T) {
	inPlainJobs(t)
	if got := testjob.Run(t, 2, testjob.Compile(t, "oshcc", "-O2", "testdata/inline/quiet.c")).Output(t); got != "0\n0\n" {
		t.Errorf("the rounds in which both PEs missed the other's write: %q", got)
	}
}

func TestProfilersSeeInlinedCalls(t *testing.T) {
	inPlainJobs(t)
	const counter = "testdata/inline/counter.c"
	library := testjob.Compile(t, "oshcc", "-O2", "-shared", "-fPIC", counter)
	archive := filepath.Join(t.TempDir(), "counter.a")
	testjob.Do(t, "ar", "rcs", archive, testjob.Compile(t, "oshcc", "-c", counter))
	for way, line := range map[string][]string{
		"linked":    {testjob.Compile(t, "oshcc", "-O2", inlinedCalls, counter)},
		"with lto":  {testjob.Compile(t, "oshcc", "-O2", "-flto", inlinedCalls, counter)},
		"wrapped":   {testjob.Compile(t, "oshcc", "-O2", "-DWRAP", "-Wl,--wrap=shmem_long_p", inlinedCalls, counter)},
		"archived":  {testjob.CompileWith(t, "gcc", "-O2", "-flto", inlinedCalls, archive)},
		"preloaded": {"env", "LD_PRELOAD=" + library, testjob.Compile(t, "oshcc", "-O2", inlinedCalls)},
	} {
		if got := testjob.Run(t, 3, append(line, "callable")...).Output(t); got != "8\n8\n8\n" {
			t.Errorf("%s: the profiler has counted %q", way, got)
		}
	}
}

// installedHeaders copies the headers to a folder, through edit.
func installedHeaders(t *testing.T, edit func(text string) string) string {
	folder := t.TempDir()
	for _, path := range must.Get(filepath.Glob(filepath.Join(testjob.Prefix(t), "include", "shmem*.h"))) {
		testjob.WriteFile(filepath.Join(folder, filepath.Base(path)), edit(string(must.Get(os.ReadFile(path)))))
	}
	return folder
}

func buildWithPlainCompiler(t *testing.T, args ...string) string {
	testjob.Need(t, "cc")
	program := filepath.Join(t.TempDir(), "program")
	testjob.Do(t, append(append([]string{"cc", "-O2", "-o", program}, args...), "-Wl,-rpath,"+testjob.Prefix(t)+"/lib")...)
	return program
}

func TestAnotherLayoutTakesTheSlowPath(t *testing.T) {
	inPlainJobs(t)
	changes := strings.NewReplacer("#define SHMEMX_LAYOUT ", "#define SHMEMX_LAYOUT 1 + ", "    size_t span; ", "    size_t added, span; ",
		"    int rank, size;", "    int size, rank;", "SHMEMX_LAYOUT *", "(SHMEMX_LAYOUT) *")
	program := buildWithPlainCompiler(t, "-I"+installedHeaders(t, changes.Replace), inlinedCalls, testjob.Prefix(t)+"/lib/libfarside.so")
	testjob.Run(t, 3, program, "callable").Output(t)
}

// The library once had that soname.
func TestProgramsThatNeedTheUnversionedNameRun(t *testing.T) {
	inPlainJobs(t)
	stub := buildWithPlainCompiler(t, "-shared", "-Wl,-soname,libfarside.so", testjob.Source("stub.c", "void shmem_init(void) {}\nvoid shmem_finalize(void) {}\nint shmem_n_pes(void) { return 0; }\n"))
	source := testjob.Source("old.c", "void shmem_init(void), shmem_finalize(void);\nint shmem_n_pes(void);\nint main(void) { shmem_init(); shmem_finalize(); return shmem_n_pes() != 3; }\n")
	testjob.Run(t, 3, buildWithPlainCompiler(t, source, stub)).Output(t)
}

func TestMacrosOfTheProgramDoNotReachInlinedCode(t *testing.T) {
	inPlainJobs(t)
	namesIn := func(flags ...string) []string {
		line := append([]string{testjob.Tool(t, "oshcc"), "-O2", "-E", "-P", testjob.Source("empty.c", "#include <shmem.h>\n")}, flags...)
		code := regexp.MustCompile(`"(\\.|[^"\\])*"|#pragma.*`).ReplaceAllString(testjob.Do(t, line...), "")
		return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`\b[a-z]\w*`).FindAllString(code, -1))))
	}
	declared, isReserved := namesIn("-DSHMEMX_NO_INLINE"), regexp.MustCompile(`^(shmem\w+|case|default|else|enum|extern|if|return|sizeof|static|switch)$`)
	var defines, checks strings.Builder
	for _, name := range namesIn() {
		if !slices.Contains(declared, name) && !isReserved.MatchString(name) {
			fmt.Fprintf(&defines, "#define %s 42\n", name)
			fmt.Fprintf(&checks, "_Static_assert(%s == 42, \"restored\");\n", name)
		}
	}
	const renamed = "#define shmem_long_atomic_inc shmem_long_inc\n"
	testjob.Compile(t, "oshcc", "-O2", "-c", testjob.Source("macros.c", renamed+defines.String()+"#include <shmem.h>\n"+checks.String()))
}
