package java_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// The job is traced, since only then do the methods' names pass through JNI.
func TestJNIRulesHoldBelowOneGiB(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.JDK)
	javac, _ := exec.LookPath("javac") // it is there
	javac, err := filepath.EvalSymlinks(javac)
	if err != nil {
		t.Fatal(err)
	}
	include := filepath.Join(javac, "../../include")
	agent := testjob.Compile(t, "oshcc", "-shared", "-fPIC", "-isystem", include, "-isystem", include+"/linux", "testdata/strict_jni.c")
	line := javaWithJUnit(t, "-Xcheck:jni", "-agentpath:"+agent, "LowMemory")
	if got := testjob.Run(t, 1, append([]string{"--trace", filepath.Join(t.TempDir(), "job.json")}, line...)...).Output(t); got != "ok\n" {
		t.Errorf("got %q", got)
	}
}
