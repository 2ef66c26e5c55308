package debugging_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestJava(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "java", "javac")
	classes := t.TempDir()
	path := classes + ":" + filepath.Join(testjob.Prefix(t), "share/java/farside.jar")
	if output, err := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-cp", path, "-d", classes, "testdata/Cases.java").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	program := func(argument string) []string { return []string{"java", "-cp", path, "Cases", argument} }
	run(t, "-n 2 --chaos=1", program("fixed")...).Output(t)
	if r := run(t, "-n 2 --chaos=1", program("faulty")...); r.Status != 3 {
		t.Errorf("want the faulty program to fail, got %v", r)
	}
	startStuck(t, 2, "", program("stuck")...).awaitReport(
		"PE 0: waiting in shmem_int_wait_until for the value to be == 7; it is 0",
		"PE 1: waiting in shmem_barrier_all for PE 0 to arrive",
	)
}
