package capi_test

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMemcheck(t *testing.T) {
	testjob.Need(t, testjob.Memcheck)
	binary := testjob.Compile(t, "oshcc", "-g", "-pthread", "testdata/memcheck.c")
	line := []string{"valgrind", "-q", "--error-exitcode=9", "--leak-check=full", "--suppressions=" + testjob.Checkout() + "/capi/valgrind.supp", binary}
	testjob.Run(t, 2, line...).Output(t)
	for bug, want := range map[string]string{"overrun": "Invalid write", "uninitialised": "uninitialised value", "leak": "definitely lost"} {
		if r := testjob.Run(t, 1, append(line, bug)...); r.Status != 9 || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: want %q, got %v", bug, want, r)
		}
	}
}
