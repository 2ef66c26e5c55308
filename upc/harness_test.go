package upc_test

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
)

func TestMain(m *testing.M) {
	testjob.SetFlags("rapid.seed=1", "rapid.checks=40", "rapid.nofailfile=true")
	os.Exit(m.Run())
}

// transports must all pass every test.
var transports = map[string]inprocess.Options{
	"direct":   {},
	"indirect": {Indirect: true},
	"chaos":    {Chaos: env.Seed{Value: 1, IsSet: true}},
	"hosts":    {HostOf: func(rank int) int { return rank % 2 }},
}

// run runs body as each of size PEs, on each transport.
func run(t interface{ Fatal(...any) }, size int, body func(*shmem.PE)) {
	for _, options := range transports {
		testpes.Run(t, size, options, body)
	}
}

func wantPanic(t *testing.T, pattern string, misuse func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if got := fmt.Sprint(recover()); !regexp.MustCompile(`^shmem: (PE \d: )?` + pattern + `$`).MatchString(got) {
			t.Errorf("got %q, want a panic with %q", got, pattern)
		}
	}()
	misuse()
}
