package dist_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
)

func TestMain(m *testing.M) {
	testjob.SetFlags("rapid.seed=1", "rapid.checks=12", "rapid.nofailfile=true")
	os.Exit(m.Run())
}

// A layout is a job's size, and what carries its messages.
type layout struct {
	Size, Hosts    int
	Chaos, TwoHops bool
	Tight          bool   // batches and rings are tiny, and the brake comes on early
	Seed           uint64 // of chaos, less one
}

// layouts draws jobs of 1 to 5 PEs, and larger ones for two hops.
var layouts = rapid.Custom(func(t *rapid.T) layout {
	l := layout{Size: rapid.IntRange(1, 5).Draw(t, "size"), Hosts: rapid.IntRange(1, 3).Draw(t, "hosts"), Chaos: rapid.IntRange(0, 3).Draw(t, "chaos") == 3}
	if l.TwoHops = rapid.IntRange(0, 2).Draw(t, "hops") == 2; l.TwoHops {
		l.Size += 3
	}
	return l
})

// usual are the layouts that tests without properties cross.
var usual = []layout{{Size: 1}, {Size: 2}, {Size: 3, Hosts: 2}, {Size: 3, Chaos: true}, {Size: 7, Hosts: 3, TwoHops: true}}

type fataler interface{ Fatal(...any) }

// run has a deadline. No two may overlap, as the engine's limits are global.
func (l layout) run(t fataler, body func(*shmem.PE)) {
	options := inprocess.Options{Chaos: env.Seed{Value: l.Seed + 1, IsSet: l.Chaos}, HostOf: func(rank int) int { return rank % max(l.Hosts, 1) }}
	defer l.setLimits()()
	testpes.Run(t, l.Size, options, body)
}

func (l layout) setLimits() (restore func()) {
	old := engine.Default
	engine.Default.ScanUpTo = 3
	if l.TwoHops {
		engine.Default.DirectUpTo = 2
	}
	if l.Tight {
		engine.Default.LargestBatch, engine.Default.BrakeOn = 256, 8<<10
	}
	return func() { engine.Default = old }
}

func everywhere(t *testing.T, body func(*testing.T, *shmem.PE)) {
	for _, l := range usual {
		t.Run(fmt.Sprintf("%+v", l), func(t *testing.T) { l.run(t, func(pe *shmem.PE) { body(t, pe) }) })
	}
}

type failure struct{ message string }

func (f *failure) Fatal(args ...any) { f.message = fmt.Sprint(args...) }

// wantFailure checks that a job ends with a message whose first line matches pattern.
func (l layout) wantFailure(t *testing.T, pattern string, body func(*shmem.PE)) {
	t.Helper()
	var f failure
	l.run(&f, body)
	if line, _, _ := strings.Cut(f.message, "\n"); !regexp.MustCompile(`^shmem: PE \d+: ` + pattern + `$`).MatchString(line) {
		t.Errorf("got %q, want `%s`", f.message, pattern)
	}
}

// check ends the job unless got is deeply equal to want.
func check[T any](what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		panic(fmt.Sprintf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want)))
	}
}

func randomFor(seed uint64, rank int) *rand.Rand { return rand.New(rand.NewPCG(seed, uint64(rank))) }

func sum(a, b int) int { return a + b }
