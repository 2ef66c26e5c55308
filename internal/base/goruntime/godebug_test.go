package goruntime_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestLinkedSettingsAreHonoured(t *testing.T) {
	testjob.Need(t, testjob.Cgo)
	settings, err := os.ReadFile("cshared/godebug.txt")
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(t.TempDir(), "settings")
	flags := "-ldflags=-w -X runtime.godebugDefault=" + strings.TrimSpace(string(settings))
	testjob.Start(t, exec.Command("go", "build", flags, "-o", program, "./cshared/testdata/settings")).Wait().Output(t)
	for override, want := range map[string]string{
		"": "signals false, shrinks false, checks false",
		// This shows that the program can tell.
		"asyncpreemptoff=0,gcshrinkstackoff=0,cgocheck=1": "signals true, shrinks true, checks true",
	} {
		cmd := exec.Command(program)
		cmd.Env = append(os.Environ(), "GODEBUG="+override)
		if got := testjob.Start(t, cmd).Wait().Output(t); got != want {
			t.Errorf("GODEBUG=%s: got %q, want %q", override, got, want)
		}
	}
}
