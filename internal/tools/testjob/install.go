package testjob

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/farside/farside/internal/tools/must"
)

// Checkout returns the folder that holds the Makefile.
var Checkout = sync.OnceValue(func() string {
	return filepath.Dir(strings.TrimSpace(must.Get(goCommand("env", "GOMOD"))))
})

// Prefix returns the folder of an installed Farside, with bin/oshcc, bin/oshrun
// and the rest below it. All tests share it, so none may change it.
func Prefix(t testing.TB) string {
	t.Helper()
	Need(t, "make", "cc")
	return cached("prefix", func(prefix string) { Do(t, "make", "-C", Checkout(), "install", "PREFIX="+prefix, "DESTDIR=") })
}

// Tool returns the path of an installed command, such as oshcc.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Prefix(t), "bin", name)
}

// Compile builds a program with an installed wrapper, oshcc or oshc++, and returns its path.
// The args are sources and flags. Any warning fails the test.
func Compile(t testing.TB, wrapper string, args ...string) string {
	t.Helper()
	compiler := "c++"
	if wrapper == "oshcc" {
		compiler = "cc"
	}
	needCompiler(t, compiler, args)
	line := append([]string{Tool(t, wrapper), "-Wall", "-Wextra", "-Werror"}, args...)
	if UnderCheck() {
		line = append(line, "--check")
	}
	return cached(nameOf(line), func(folder string) { Do(t, append(line, "-o", folder+"/program")...) }) + "/program"
}

// CompileWith builds a program with oshcc around another compiler, such as clang++ or gfortran.
// Any warning fails the test. Unlike Compile, it builds each time, and never adds --check.
func CompileWith(t testing.TB, compiler string, args ...string) string {
	t.Helper()
	needCompiler(t, compiler, args)
	program := filepath.Join(t.TempDir(), "program")
	Do(t, append([]string{"env", "OSHMEM_CC=" + compiler, Tool(t, "oshcc"), "-Wall", "-Wextra", "-Werror", "-o", program}, args...)...)
	return program
}

// needCompiler needs the compiler, and the runtime of each flag that has one.
func needCompiler(t testing.TB, compiler string, args []string) {
	t.Helper()
	Need(t, compiler)
	for _, arg := range args {
		if arg == "-fopenmp" || strings.HasPrefix(arg, "-fsanitize=") {
			Need(t, compiler+" "+arg)
		}
	}
}

// Source returns the path of a file with the given name and text. Unlike a
// temporary file, it stays the same from run to run, and so is compiled only once.
func Source(name, text string) string {
	folder := cached(fmt.Sprintf("%.8x", sha256.Sum256([]byte(name+text))), func(folder string) { WriteFile(filepath.Join(folder, name), text) })
	return filepath.Join(folder, name)
}

// BriefJVM holds the options that make a JVM start sooner.
var BriefJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}

// Classes compiles Java with the installed oshjavac, and returns the folder of the classes.
func Classes(t testing.TB, args ...string) string {
	t.Helper()
	Need(t, JDK)
	line := append([]string{Tool(t, "oshjavac"), "-J" + BriefJVM[0], "-J" + BriefJVM[1], "-XDstringConcat=inline"}, args...)
	return cached(nameOf(line), func(folder string) { Do(t, append(line, "-d", folder)...) })
}

// Java returns the command line that runs the class of one source file, in a JVM with the given options.
func Java(t testing.TB, source string, options ...string) []string {
	t.Helper()
	path := Classes(t, source) + ":" + filepath.Join(Prefix(t), "share/java/farside.jar")
	return slices.Concat([]string{"java", "-cp", path}, BriefJVM, options, []string{strings.TrimSuffix(filepath.Base(source), ".java")})
}
