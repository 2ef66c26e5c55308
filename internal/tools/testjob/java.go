package testjob

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Java compiles one source file, and returns the command line that runs its class in a JVM with the given options.
func Java(t testing.TB, source string, options ...string) []string {
	t.Helper()
	Need(t, "javac", "java")
	_, _ = os.Stat(source) // for the go command to see it change
	classes := t.TempDir()
	Do(t, Tool(t, "oshjavac"), "-J"+BriefJVM[0], "-J"+BriefJVM[1], "-XDstringConcat=inline", "-d", classes, source)
	path := classes + ":" + filepath.Join(Prefix(t), "share/java/farside.jar")
	return slices.Concat([]string{"java", "-cp", path}, BriefJVM, options, []string{strings.TrimSuffix(filepath.Base(source), ".java")})
}

// BriefJVM holds the options that make a JVM start sooner.
var BriefJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"}
