package access_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/farside/farside/access"
)

const trials = 20000

// await spins until ready, or ends the test's goroutine at a deadline.
func await(t *testing.T, ready func() bool) {
	var start time.Time
	for turn := 1; !ready(); turn++ {
		switch {
		case turn%256 != 0:
		case start.IsZero():
			start = time.Now()
		case time.Since(start) > time.Minute:
			t.Error("the store never arrived")
			runtime.Goexit()
		default:
			runtime.Gosched()
		}
	}
}

// Under -race this also shows that each pair counts as synchronisation.
func checkMessagePassing[T access.Number](t *testing.T) {
	for name, mode := range map[string]struct {
		store func(*T)
		load  func(*T) T
	}{
		"release":  {func(p *T) { access.StoreRelease(p, 1) }, access.LoadAcquire[T]},
		"volatile": {func(p *T) { access.StoreVolatile(p, 1) }, access.LoadVolatile[T]},
		"updates":  {func(p *T) { access.FetchAddRelease(p, 1) }, func(p *T) T { return access.CompareAndExchangeAcquire(p, 1, 2) }},
		"fences": {
			func(p *T) { access.ReleaseFence(); access.StoreOpaque(p, 1) },
			func(p *T) T { defer access.AcquireFence(); return access.LoadOpaque(p) },
		},
	} {
		view, err := access.Allocate(8 * trials)
		if err != nil {
			t.Fatal(err)
		}
		data := make([]int, trials)
		var running sync.WaitGroup
		running.Go(func() {
			for i := range data {
				data[i] = i + 1
				mode.store(access.At[T](view, 8*i))
			}
		})
		running.Go(func() {
			for i := range data {
				await(t, func() bool { return mode.load(access.At[T](view, 8*i)) == 1 })
				if data[i] != i+1 {
					t.Errorf("%s on %T: flag %d came before its data", name, T(0), i)
					return
				}
			}
		})
		running.Wait()
		view.Free()
	}
}

func TestMessagePassing(t *testing.T) {
	checkMessagePassing[uint8](t)
	checkMessagePassing[int16](t)
	checkMessagePassing[float32](t)
	checkMessagePassing[int64](t)
}

// bothMiss has two goroutines each store to one variable and load the other.
// It returns in how many trials neither saw the other's store.
func bothMiss[T access.Number](t *testing.T, storeThenLoad func(mine, theirs *T) T) (count int) {
	const batch = 100 // the goroutines meet this often, to stay abreast
	var cells, seen [2][trials]T
	var reached [2]int
	var running sync.WaitGroup
	for me := range 2 {
		running.Go(func() {
			for i := range trials {
				if i%batch == 0 {
					access.StoreVolatile(&reached[me], i+1)
					await(t, func() bool { return access.LoadVolatile(&reached[1-me]) > i })
				}
				seen[me][i] = storeThenLoad(&cells[me][i], &cells[1-me][i])
			}
		})
	}
	running.Wait()
	for i := range trials {
		if seen[0][i] == 0 && seen[1][i] == 0 {
			count++
		}
	}
	return count
}

func checkStoreBuffering[T access.Number](t *testing.T) {
	for name, step := range map[string]func(mine, theirs *T) T{
		"volatile": func(mine, theirs *T) T { access.StoreVolatile(mine, 1); return access.LoadVolatile(theirs) },
		"swap":     func(mine, theirs *T) T { access.Swap(mine, 1); return access.LoadVolatile(theirs) },
		"fence": func(mine, theirs *T) T {
			access.StoreOpaque(mine, 1)
			access.FullFence()
			return access.LoadOpaque(theirs)
		},
	} {
		if n := bothMiss(t, step); n > 0 {
			t.Errorf("%s on %T: both loads passed both stores %d times", name, T(0), n)
		}
	}
	t.Logf("release and acquire on %T, which allow it: %d times", T(0),
		bothMiss(t, func(mine, theirs *T) T { access.StoreRelease(mine, 1); return access.LoadAcquire(theirs) }))
}

func TestStoreBuffering(t *testing.T) {
	checkStoreBuffering[uint8](t)
	checkStoreBuffering[float64](t)
}

func TestSequenceLockShowsNoTornPair(t *testing.T) {
	var sequence, a, b int64
	var running sync.WaitGroup
	running.Go(func() {
		for i := int64(1); i <= 10*trials; i++ {
			access.StoreOpaque(&sequence, 2*i-1)
			access.StoreStoreFence()
			access.StoreOpaque(&a, i)
			access.StoreOpaque(&b, -i)
			access.StoreRelease(&sequence, 2*i)
		}
	})
	await(t, func() bool {
		before := access.LoadAcquire(&sequence)
		sum := access.LoadOpaque(&a) + access.LoadOpaque(&b)
		access.LoadLoadFence()
		if before%2 == 0 && before == access.LoadOpaque(&sequence) && sum != 0 {
			t.Errorf("a torn pair at sequence %d", before)
		}
		return before == 20*trials || t.Failed()
	})
	running.Wait()
}
