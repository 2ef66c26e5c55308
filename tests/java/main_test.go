// Package java_test runs the Java binding in real JVMs. Most checks are JUnit tests in testdata.
package java_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

const (
	junit    = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar"
	examples = "../../examples/java"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func installed(t *testing.T, path string) string {
	t.Helper()
	testjob.Need(t, testjob.JDK)
	return filepath.Join(testjob.Prefix(t), path)
}

func jar(t *testing.T) string {
	t.Helper()
	return installed(t, "share/java/farside.jar")
}

// classes returns the class path of the examples and the programs that do without JUnit. It lacks the jar.
func classes(t *testing.T) string {
	t.Helper()
	return compile(t, ".", "testdata/Endings.java", "testdata/Unflushed.java", examples+"/*.java", "../../bench/java/*.java")
}

func compile(t *testing.T, classPath string, patterns ...string) string {
	t.Helper()
	args := []string{"-Xlint:all,-path", "-Werror", "-cp", classPath}
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern) // the patterns are valid
		args = append(args, files...)
	}
	return testjob.Classes(t, args...)
}

// java returns the command line of a JVM.
func java(t *testing.T, jar string, args ...string) []string {
	t.Helper()
	return jvm(classes(t)+":"+jar, args)
}

// javaWithJUnit is java for all the classes of testdata.
func javaWithJUnit(t *testing.T, args ...string) []string {
	t.Helper()
	testjob.Need(t, filepath.SplitList(junit)...)
	return jvm(compile(t, junit, "testdata/*.java")+":"+junit+":"+jar(t), args)
}

func jvm(classPath string, args []string) []string {
	return slices.Concat([]string{"java", "-cp", classPath}, testjob.BriefJVM, []string{fmt.Sprint("-Dchecked=", testjob.UnderCheck())}, args)
}
