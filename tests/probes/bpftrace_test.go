package probes

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

// attach runs a script on a process, and returns once the probes are in place.
func attach(t *testing.T, script string, pid int) *testjob.Job {
	// BEGIN runs too early for that. Each probe is attached before any output is read.
	file := testjob.WriteFile(t.TempDir()+"/script.bt", script+`interval:ms:100 { printf("attached\n"); }`)
	tracer := testjob.Start(t, exec.Command("bpftrace", "-B", "line", "-p", strconv.Itoa(pid), file))
	for tracer.ReadLine() != "attached" {
	}
	return tracer
}

func wantLines(t *testing.T, tracer *testjob.Job, patterns ...string) {
	t.Helper()
	result := tracer.Wait() // bpftrace ends with its process
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)^\d+ ` + pattern + `$`).MatchString(result.Stdout) {
			t.Errorf("no line is %s in %v", pattern, result)
		}
	}
}

func TestBpftraceShowsJNICalls(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "bpftrace", testjob.Root)
	script := farside(t, "probes", "gen", installed(t, "share/farside/probes/jni.desc"), "--format", "bpftrace",
		"--lib", libjvm(t), "--prefix", "hotspot.jni", "--only", "FindClass,Throw")
	classes := testjob.Classes(t, "testdata/Missing.java")

	cmd := exec.Command("java", "-cp", classes, "Missing")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	jvm := testjob.Start(t, cmd)
	jvm.ReadLine()
	tracer := attach(t, script, cmd.Process.Pid)
	stdin.Close()
	jvm.Wait().Output(t)
	wantLines(t, tracer,
		`hotspot.jni.FindClass\(env=0x[0-9a-f]+, classname="java/io/FileNotFoundException"\)`, `hotspot.jni.Throw.return 0`)
}

func TestBpftraceShowsAJobsCalls(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "bpftrace", testjob.Root)
	script := farside(t, "probes", "gen", installed(t, "share/farside/probes/openshmem.desc"), "--format", "bpftrace",
		"--lib", installed(t, "lib/libfarside.so"), "--only", "shmem_ctx_long_put_signal,shmem_float_p,shmem_long_g")
	cmd := exec.Command(testjob.Tool(t, "oshrun"), "-np", "2", testjob.Compile(t, "oshcc", "-O2", "testdata/calls.c"))
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	job := testjob.Start(t, cmd)
	var pid int
	var dest, source, flag string
	if _, err := fmt.Sscan(job.ReadLine(), &pid, &dest, &source, &flag); err != nil {
		t.Fatal(err)
	}
	tracer := attach(t, script, pid)
	stdin.Close()
	job.Wait().Output(t)
	wantLines(t, tracer,
		`farside.shmem_ctx_long_put_signal\(ctx=0x\w+, dest=`+dest+`, source=`+source+`, nelems=3, sig_addr=`+flag+`, signal=77, sig_op=\d, pe=1\)`,
		`farside.shmem_float_p\(dest=0x\w+, value=0xbf800000, pe=1\)`, `farside.shmem_float_p.return`, `farside.shmem_long_g.return -5`)
}
