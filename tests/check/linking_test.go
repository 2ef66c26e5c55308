package check_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestCodeBeforeMain(t *testing.T) {
	t.Parallel()
	const source = "testdata/startup.c"
	main := testjob.Source("main.c", "int finish(void);\nint main(void) { return finish(); }\n")
	for _, compiler := range []string{"gcc", "clang"} {
		testjob.Parallel(t, compiler, func(t *testing.T) {
			library := testjob.CompileWith(t, compiler, "--check", "-shared", "-fPIC", "-DLIBRARY", source)
			for _, args := range [][]string{{source}, {source, "-O2", "-no-pie", "-Wl,-z,now"}, {library}} {
				runCases(t, source, testjob.CompileWith(t, compiler, append([]string{"--check", main}, args...)...), false)
			}
		})
	}
}

func TestOwnMallocWithThreadBeforeInit(t *testing.T) {
	t.Parallel()
	wantText(t, testjob.Run(t, 2, testjob.Compile(t, "oshcc", "--check", "testdata/early_thread.c", "testdata/allocator.c")), 0,
		`(shmem: PE [01]: --check does not model threads that start before shmem_init in a program with its own malloc, .*\n){2}`)
}

func TestUncheckedAbseilIsNamed(t *testing.T) {
	t.Parallel()
	build := func(flags ...string) string {
		library := filepath.Join(t.TempDir(), "libabsl_synchronization.so")
		must.Do(os.Rename(testjob.CompileWith(t, "gcc", append(flags, "-shared", "-fPIC", testjob.Source("lock.c", "void lock(void) {}\n"))...), library))
		return testjob.CompileWith(t, "gcc", "--check", "testdata/early_thread.c", "-Wl,--no-as-needed", library)
	}
	wantText(t, testjob.Run(t, 2, build()), 0, `(shmem: PE [01]: --check does not model the locks of an Abseil that was built without --check, .*\n){2}`)
	testjob.Run(t, 2, build("--check")).Output(t)
}

func TestAllocators(t *testing.T) {
	t.Parallel()
	const source = "testdata/allocations.cc"
	for _, compilers := range [][2]string{{"gcc", "g++"}, {"clang", "clang++"}} {
		testjob.Parallel(t, compilers[0], func(t *testing.T) {
			object := testjob.CompileWith(t, compilers[1], "--check", "-O1", "-c", source)
			for name, args := range map[string][]string{
				"own malloc":       {object, testjob.CompileWith(t, compilers[0], "--check", "-O1", "-c", "testdata/allocator.c")},
				"own new":          {source, "-DOWN_NEW", "-static-libstdc++"},
				"static libstdc++": {object, "-static-libstdc++", "-static-libgcc"},
				"jemalloc":         {object, "-ljemalloc"},
				"static jemalloc":  {object, "-l:libjemalloc_pic.a"},
				"tcmalloc":         {object, "-ltcmalloc_minimal"},
			} {
				if compilers[0] == "clang" && !strings.HasPrefix(name, "own") { // the rest only differ in how they link
					continue
				}
				t.Run(name, func(t *testing.T) {
					if strings.HasPrefix(args[1], "-l") {
						testjob.Need(t, compilers[0]+" "+args[1])
					}
					runCases(t, source, testjob.CompileWith(t, compilers[1], append(args, "--check")...), false)
				})
			}
		})
	}
}
