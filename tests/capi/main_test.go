// Package capi_test runs C programs against an installed copy of the library.
package capi_test

import (
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// wantSameNames reports what only one of two lists has.
func wantSameNames(t *testing.T, got, want []string) {
	t.Helper()
	const inGot, inWant = 1, 2
	where := map[string]int{}
	for _, name := range got {
		where[name] |= inGot
	}
	for _, name := range want {
		where[name] |= inWant
	}
	for name, found := range where {
		switch found {
		case inGot:
			t.Errorf("%s is unexpected", name)
		case inWant:
			t.Errorf("%s is missing", name)
		}
	}
}
