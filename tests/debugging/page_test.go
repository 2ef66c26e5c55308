package debugging_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

const examples = "../../examples/bugs/"

func wantOnPage(t *testing.T, text string) {
	t.Helper()
	page, err := os.ReadFile("../../docs/debugging.md")
	if err != nil {
		t.Fatal(err)
	}
	if text == "" || !strings.Contains(string(page), text) {
		t.Errorf("the page does not show\n%s", text)
	}
}

func TestFenceExample(t *testing.T) {
	t.Parallel()
	program := testjob.Build(t, examples+"fence")
	wantOnPage(t, testjob.Run(t, 2, program).Output(t))
	wantOnPage(t, testjob.Run(t, 2, "--chaos", program, "-fix").Output(t))
	wantOnPage(t, testjob.Run(t, 2, "--check", program).Stderr)
	testjob.Run(t, 2, "--check", program, "-fix").Output(t)
	r := testjob.Run(t, 2, "--chaos=7", program)
	if !regexp.MustCompile(`^shmem: PE 1: round \d+ brought message \d+\nfarside: the job ran with --chaos=7\n$`).MatchString(r.Stderr) {
		t.Errorf("got %v", r)
	}
}

func TestMailExample(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", "--check", examples+"mail/mail.c")
	wantOnPage(t, testjob.Run(t, 2, program).Stderr)
	wantOnPage(t, testjob.Run(t, 2, program, "-fix").Output(t))
}

func TestPoisonExample(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", examples+"poison/count.c")
	wantOnPage(t, "-n 4 ./count\n"+testjob.Run(t, 4, program).Output(t))
	wantOnPage(t, "--chaos ./count\n"+testjob.Run(t, 4, "--chaos", program).Output(t))
	wantOnPage(t, "--chaos ./count -fix\n"+testjob.Run(t, 4, "--chaos", program, "-fix").Output(t))
}

func TestHangExample(t *testing.T) {
	t.Parallel()
	program := testjob.Build(t, examples+"hang")
	r := testjob.Run(t, 4, "--timeout=3s", program)
	wantOnPage(t, r.Stderr)
	if r.Status != 124 {
		t.Errorf("got %v", r)
	}
	if got := testjob.Run(t, 4, "--timeout=20s", program, "-fix").Output(t); got != "all PEs have reported\n" {
		t.Errorf("got %q", got)
	}
}

func TestRaceExample(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.Cgo)
	output, _ := exec.Command("go", "test", "-race", "-vet=off", examples+"race", "-bug").CombinedOutput()
	for _, want := range []string{"WARNING: DATA RACE", "race_test.go:21", "race_test.go:25"} {
		wantOnPage(t, want)
		if !strings.Contains(string(output), want) {
			t.Errorf("want %q in\n%s", want, output)
		}
	}
}
