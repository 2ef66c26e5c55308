// Package mix holds only tests. They run random programs that use all of package dist, and compare each PE's results with a sequential model's.
//
//	go test ./dist/internal/mix                       # a few seconds
//	go test ./dist/internal/mix -timeout 0 -for 1h -from 1000
//	go test ./dist/internal/mix -run 'Goroutines/seed=17$' -from 17 -count 100
//
// A seed fixes the job and its program. The order of events still varies from run to run.
package mix

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/internal/tools/testpes"
	"github.com/farside/farside/shmem"
)

var (
	firstSeed = flag.Uint64("from", 1, "the first seed")
	duration  = flag.Duration("for", 0, "how long to go on, in all, in place of a fixed number of seeds")
)

// asPE is the first argument of the test's binary when the launcher starts it. The seed and the folder follow.
const asPE = "as-pe"

func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != asPE {
		testjob.Main(m)
		return
	}
	body := newScript(must.Get(strconv.ParseUint(os.Args[2], 10, 64))).prepare(os.Args[3])
	shmem.Main(func(pe *shmem.PE) error {
		body(pe)
		return nil
	})
}

// A layout is a job's size, and what carries its messages.
type layout struct {
	Seed        uint64
	Size, Hosts int
	Chaos       bool
	TwoHops     bool // frames pass through a third PE, as in a large job
	Tight       bool // batches and rings are tiny, and the brake comes on early
}

func drawLayout(r *rand.Rand, seed uint64) layout {
	size := 1 + int(seed%9)
	return layout{Seed: seed, Size: size, Hosts: min(1+r.IntN(3), size), Chaos: r.IntN(4) != 0, TwoHops: r.IntN(2) == 0, Tight: r.IntN(3) != 0}
}

var usualLimits = engine.Default

// prepare returns what each PE of this process runs. It sets the engine's limits, so no two jobs may overlap.
func (s *script) prepare(folder string) func(*shmem.PE) {
	engine.Default = usualLimits
	engine.Default.ScanUpTo = 3
	if s.TwoHops {
		engine.Default.DirectUpTo = 2
	}
	if s.Tight {
		engine.Default.LargestBatch, engine.Default.BrakeOn = 256, 4<<10
	}
	var once sync.Once
	var outcomes []outcome
	return func(pe *shmem.PE) {
		once.Do(func() { outcomes = s.predict(owners{ownerIn[string](pe), ownerIn[privateKey](pe), ownerIn[int](pe)}) })
		newPlayer(s, pe, folder).play(outcomes)
	}
}

func ownerIn[K comparable](pe *shmem.PE) func(K) int {
	return func(key K) int { return dist.Owner(pe, key) }
}

// eachScript runs so many, or else as many as fit in the test's half of -for.
func eachScript(t *testing.T, count int, run func(t *testing.T, s *script, folder string)) {
	folder := t.TempDir()
	var lines strings.Builder
	for i := range uint64(fileLines) {
		fmt.Fprintln(&lines, keyOf(i))
	}
	testjob.WriteFile(filepath.Join(folder, linesFile), lines.String())
	if testing.Short() {
		count /= 3
	}
	for i, began := 0, time.Now(); *duration == 0 && i < count || time.Since(began) < *duration/2; i++ {
		s := newScript(*firstSeed + uint64(i))
		t.Run(fmt.Sprint("seed=", s.Seed), func(t *testing.T) {
			t.Logf("%+v", s.layout)
			run(t, s, folder)
		})
	}
}

func TestGoroutines(t *testing.T) {
	eachScript(t, 45, func(t *testing.T, s *script, folder string) {
		options := inprocess.Options{Chaos: env.Seed{Value: s.Seed, IsSet: s.Chaos}, HostOf: func(rank int) int { return int(hash(s.Seed, uint64(rank)) % uint64(s.Hosts)) }}
		testpes.Run(t, s.Size, options, s.prepare(folder))
	})
}

func TestProcesses(t *testing.T) {
	eachScript(t, 9, func(t *testing.T, s *script, folder string) {
		line := []string{"--timeout=60s", "--virtual-hosts", strconv.Itoa(s.Hosts)}
		if s.Chaos {
			line = append(line, fmt.Sprint("--chaos=", s.Seed))
		}
		testjob.Run(t, s.Size, append(line, must.Get(os.Executable()), asPE, fmt.Sprint(s.Seed), folder)...).Output(t)
	})
}
