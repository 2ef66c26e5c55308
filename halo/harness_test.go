package halo_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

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

// A job is a number of PEs, and what carries their operations.
type job struct {
	Size, Hosts int
	Chaos       bool
	Seed        uint64
}

var jobs = rapid.Custom(func(t *rapid.T) job {
	return job{
		Size:  rapid.SampledFrom([]int{3, 4, 2, 5, 6, 7, 1, 12}).Draw(t, "size"),
		Hosts: rapid.SampledFrom([]int{1, 1, 2, 3}).Draw(t, "hosts"),
		Chaos: rapid.Bool().Draw(t, "chaos"),
		Seed:  rapid.Uint64Range(1, 1000).Draw(t, "seed"),
	}
})

func (j job) options() inprocess.Options {
	return inprocess.Options{Chaos: env.Seed{Value: j.Seed, IsSet: j.Chaos}, HostOf: func(rank int) int { return rank % max(j.Hosts, 1) }}
}

func (j job) run(t interface{ Fatal(...any) }, body func(*shmem.PE)) {
	testpes.Run(t, j.Size, j.options(), body)
}

func (j job) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(j.Seed, uint64(stream))) }

type failure struct{ message string }

func (f *failure) Fatal(args ...any) { f.message = fmt.Sprint(args...) }

// wantFailure checks that a job ends with a message whose first line matches pattern.
func (j job) wantFailure(t *testing.T, pattern string, body func(*shmem.PE)) {
	t.Helper()
	var f failure
	j.run(&f, body)
	if line, _, _ := strings.Cut(f.message, "\n"); !regexp.MustCompile(`^shmem: PE \d+: ` + pattern + `$`).MatchString(line) {
		t.Errorf("got %q, want `%s`", f.message, pattern)
	}
}

// expect ends the job unless got is want.
func expect[T comparable](got, want T, where ...any) {
	if got != want {
		panic(fmt.Sprintf("got %v, want %v, at %v", got, want, where))
	}
}

type exchanger interface {
	Exchange()
	Start()
	Finish()
}

// exchangeSomehow falls behind now and then, and calls scribble once the caller's own elements may change.
func exchangeSomehow(e exchanger, r *rand.Rand, scribble func()) {
	dawdle(r)
	if r.IntN(2) == 0 {
		e.Exchange()
		scribble()
	} else {
		e.Start()
		scribble()
		dawdle(r)
		e.Finish()
	}
	dawdle(r)
}

func dawdle(r *rand.Rand) {
	if r.IntN(8) == 0 {
		time.Sleep(time.Duration(r.IntN(500)) * time.Microsecond)
	}
}
