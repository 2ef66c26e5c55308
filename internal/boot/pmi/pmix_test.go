package pmi_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestDeclarationsMatchPMIx(t *testing.T) {
	testjob.Need(t, "cc", "pkg-config")
	flags, err := exec.Command("pkg-config", "--cflags", "pmix").Output()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("libpmix-dev is missing")
	} else if err != nil {
		t.Skip("libpmix-dev is missing")
	}
	cmd := exec.Command("cc", append(strings.Fields(string(flags)), "-fsyntax-only", "testdata/abi.c")...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
