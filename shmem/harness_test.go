package shmem_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

func TestMain(m *testing.M) {
	testjob.SetFlags("rapid.seed=1", "rapid.checks=40", "rapid.nofailfile=true")
	os.Exit(m.Run())
}

// sizes are the PE counts that most tests cross. A barrier's tree gains a level above 8.
var sizes = []int{1, 2, 3, 9}

var everywhere = flag.String("transport", "direct", "the transport for the tests that do not try them all")

// A transport runs body as each PE of a job.
type transport func(t testing.TB, size int, body func(*shmem.PE))

// transports must all pass the one-sided tests. So those rely only on the
// ordering that OpenSHMEM promises, even where memory is shared.
var transports = map[string]transport{
	"direct":   func(t testing.TB, size int, body func(*shmem.PE)) { t.Helper(); shmemtest.Run(t, size, body) },
	"chaos":    withOptions(inprocess.Options{Chaos: env.Seed{Value: 1, IsSet: true}}),
	"indirect": withOptions(inprocess.Options{Indirect: true}),
	"hosts":    overHosts,
}

// overHosts deals runs of PEs out to three hosts in turn, so that a host's PEs
// are not all in a row. A large job gets longer runs, and so fewer links.
func overHosts(t testing.TB, size int, body func(*shmem.PE)) {
	t.Helper()
	length := max(2, size/4)
	withOptions(inprocess.Options{HostOf: func(rank int) int { return (rank + 1) / length % 3 }})(t, size, body)
}

func withOptions(options inprocess.Options) transport {
	return func(t testing.TB, size int, body func(*shmem.PE)) {
		testpes.Run(t, size, options, body)
	}
}

// run gives the job a deadline, at which it shows where every goroutine is.
func (tr transport) run(t testing.TB, size int, body func(*shmem.PE)) {
	t.Helper()
	defer time.AfterFunc(2*time.Minute, func() {
		debug.SetTraceback("all")
		panic(t.Name() + " hangs")
	}).Stop()
	tr(t, size, body)
}

func run(t testing.TB, size int, body func(*shmem.PE)) {
	t.Helper()
	transports[*everywhere].run(t, size, body)
}

func runOnOneHost(t testing.TB, size int, body func(*shmem.PE)) {
	t.Helper()
	transports[strings.Replace(*everywhere, "hosts", "direct", 1)].run(t, size, body)
}

func eachTransport(t *testing.T, test func(*testing.T, transport)) {
	for name, tr := range transports {
		if *everywhere == "direct" || *everywhere == name {
			t.Run(name, func(t *testing.T) { test(t, tr) })
		}
	}
}

// oneSided runs body on every transport, for each of the PE counts.
func oneSided(t *testing.T, counts []int, body func(*testing.T, *shmem.PE)) {
	eachTransport(t, func(t *testing.T, tr transport) {
		counts := counts
		// The slow transports leave their large jobs to a run of their own, with -transport.
		if name := path.Base(t.Name()); *everywhere == "direct" && (name == "hosts" || name == "chaos") {
			counts = slices.DeleteFunc(slices.Clone(counts), func(size int) bool { return size > 4 })
		}
		eachSize(t, counts, func(t *testing.T, size int) {
			tr.run(t, size, func(pe *shmem.PE) { body(t, pe) })
		})
	})
}

func eachSize(t *testing.T, counts []int, test func(*testing.T, int)) {
	for _, size := range counts {
		t.Run(fmt.Sprint(size, "PEs"), func(t *testing.T) { test(t, size) })
	}
}

// withCores makes jobs believe in so many cores until restore is called.
// Collectives and waits take other paths when PEs outnumber them.
func withCores(n int) (restore func()) {
	old := runtime.GOMAXPROCS(n)
	return func() { runtime.GOMAXPROCS(old) }
}

// property lets a job report to rapid, whose T is no testing.TB.
type property struct {
	testing.TB
	rt *rapid.T
}

func (p property) Fatal(args ...any)                 { p.rt.Fatal(args...) }
func (p property) Errorf(format string, args ...any) { p.rt.Errorf(format, args...) }

// scaled cuts a count of repetitions down for slow runs.
func scaled(n int) int {
	if testing.Short() {
		return max(n/10, 1)
	}
	return n
}

func alloc[T any](pe *shmem.PE, n int) *shmem.Array[T] { return must.Get(shmem.Alloc[T](pe, n)) }

// allocWith returns an array that holds the given values on all PEs by the time it returns.
func allocWith[T any](pe *shmem.PE, values ...T) *shmem.Array[T] {
	a := alloc[T](pe, len(values))
	copy(a.Local(), values)
	pe.Barrier()
	return a
}

func next(pe *shmem.PE) int     { return (pe.Rank() + 1) % pe.Size() }
func previous(pe *shmem.PE) int { return (pe.Rank() + pe.Size() - 1) % pe.Size() }

func equal[T comparable](t testing.TB, pe *shmem.PE, what string, got, want T) {
	if got != want {
		t.Helper()
		t.Errorf("PE %d: %s: got %v, want %v", pe.Rank(), what, got, want)
	}
}

func equalSlices[T comparable](t testing.TB, pe *shmem.PE, what string, got, want []T) {
	if len(got) == len(want) && string(mem.Bytes(got)) == string(mem.Bytes(want)) || slices.Equal(got, want) {
		return
	}
	t.Helper()
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	from := func(s []T) string { return fmt.Sprint(s[i:min(i+4, len(s))]) }
	t.Errorf("PE %d: %s: from index %d, got %.100s of %d elements, want %.100s of %d",
		pe.Rank(), what, i, from(got), len(got), from(want), len(want))
}

const noiseStarts = 1 << 20

// noiseBytes are all below 0x7f, so that no float made of them is a NaN.
var noiseBytes = sync.OnceValue(func() []byte {
	b := make([]byte, 8*noiseStarts)
	source := rand.NewPCG(1, 2)
	for i, words := 0, mem.View[uint64](b, len(b)/8); i < len(words); i++ {
		words[i] = source.Uint64()&0x7e7e7e7e7e7e7e7e | source.Uint64()&0x0101010101010101&^0x0100000001000000
	}
	return b
})

// noise returns n arbitrary elements that depend only on the keys.
func noise[T any](n int, keys ...int) []T {
	start := uint64(0)
	for _, key := range keys {
		start = (start + uint64(key) + 1) * 0x9e3779b97f4a7c15
		start ^= start >> 29
	}
	values := make([]T, n)
	copy(mem.Bytes(values), noiseBytes()[start%noiseStarts:][:n*mem.SizeOf[T]()])
	return values
}

// dawdle now and then lets the other PEs get ahead.
func dawdle(r *rand.Rand) {
	switch n := r.IntN(512); {
	case n == 0:
		time.Sleep(time.Duration(r.IntN(2000)) * time.Microsecond) // long enough for them to fall asleep
	case n < 64:
		runtime.Gosched()
	}
}

func randomFor(pe *shmem.PE, stream int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(pe.Rank()), uint64(stream)))
}

// inGoroutines runs f in n goroutines, and waits for them.
func inGoroutines(n int, f func(int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { f(i) })
	}
	group.Wait()
}
