package pmi_test

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestDeclarationsMatchPMIx(t *testing.T) {
	testjob.Need(t, "cc", "pmix.pc")
	flags := strings.Fields(testjob.Do(t, "pkg-config", "--cflags", "pmix"))
	testjob.Do(t, append([]string{"cc", "-fsyntax-only", "testdata/abi.c"}, flags...)...)
}
