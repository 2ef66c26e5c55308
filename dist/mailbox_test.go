package dist_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

type parcel struct {
	Number int
	Small  int8
	Name   string
	Data   []uint32
	Tags   [2]struct {
		On   bool
		Text string
	}
}

func parcelOf(from, to, number int) parcel {
	r := randomFor(uint64(number), 100*from+to)
	size := r.IntN(20)
	if r.IntN(300) == 0 {
		size = r.IntN(200_000) // more than a ring takes
	}
	p := parcel{Number: number, Small: int8(number), Name: strings.Repeat("n", r.IntN(200))}
	p.Tags[1].On, p.Tags[1].Text = true, strconv.Itoa(number)
	if size > 0 {
		p.Data = slices.Repeat([]uint32{r.Uint32()}, size-1)
	}
	return p
}

// inOrder checks that every message comes once, whole and in order.
func inOrder[T any](t *testing.T, most int, valueOf func(from, to, number int) T) {
	rapid.Check(t, func(rt *rapid.T) {
		l, count := layouts.Draw(rt, "layout"), rapid.IntRange(0, most).Draw(rt, "count")
		l.run(rt, func(pe *shmem.PE) {
			got := make([]int, pe.Size())
			m := must.Get(dist.NewMailbox(pe, func(from int, batch []T) {
				for _, v := range batch {
					check("message", v, valueOf(from, pe.Rank(), got[from]))
					got[from]++
				}
			}))
			defer m.Free()
			for round := range 2 {
				for i := range count * pe.Size() {
					to := (i + pe.Rank()) % pe.Size()
					m.Send(to, valueOf(pe.Rank(), to, round*count+i/pe.Size()))
				}
				dist.Wait(pe)
				check("counts", got, slices.Repeat([]int{(round + 1) * count}, pe.Size()))
			}
		})
	})
}

func TestMessagesComeOnceAndInOrder(t *testing.T) {
	t.Run("words", func(t *testing.T) { inOrder(t, 70_000, func(from, to, n int) int { return n*100 + from*10 + to }) })
	t.Run("odd size", func(t *testing.T) {
		inOrder(t, 20_000, func(from, _, n int) [3]byte { return [3]byte{byte(n), byte(from)} })
	})
	t.Run("empty", func(t *testing.T) { inOrder(t, 60_000, func(_, _, _ int) struct{} { return struct{}{} }) })
	t.Run("large", func(t *testing.T) {
		inOrder(t, 9, func(_, _, n int) [70_001]byte { return [70_001]byte{70_000: byte(n)} })
	})
	t.Run("parcels", func(t *testing.T) { inOrder(t, 300, parcelOf) })
}

func TestWaitCoversWhatHandlersSend(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const depth = 15
		leaves := 0
		var m *dist.Mailbox[int]
		m = must.Get(dist.NewMailbox(pe, func(_ int, nodes []int) {
			for _, node := range nodes {
				if node >= 1<<depth {
					leaves++
					continue
				}
				m.Send(2*node%pe.Size(), 2*node)
				m.Send((2*node+1)%pe.Size(), 2*node+1)
			}
		}))
		if pe.Rank() == pe.Size()-1 {
			m.Send(0, 1)
		}
		dist.Wait(pe)
		check("leaves", shmem.ReduceValue(pe.World(), shmem.OpSum, leaves), 1<<depth)
	})
}

func TestNoMessageRunsAPhaseEarly(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		phase := 0
		m := must.Get(dist.NewMailbox(pe, func(_ int, phases []int) {
			if slices.Max(phases) > phase {
				panic(fmt.Sprint("a message of phase ", slices.Max(phases), " in phase ", phase))
			}
		}))
		for ; phase < 60; phase++ {
			for to := range pe.Size() {
				m.Send(to, phase)
			}
			dist.Poll(pe)
			if phase%2 == 0 {
				dist.Wait(pe)
			} else {
				pe.Barrier()
			}
		}
		m.Free()
	})
}

func TestCollectivesOfTheWorldHandleMessages(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const count = 300_000
		got, goroutine := 0, callers.Running()
		m := must.Get(dist.NewMailbox(pe, func(_ int, batch []int) {
			got += len(batch)
			check("goroutine", callers.Running(), goroutine)
		}))
		var a *shmem.Array[int]
		for _, collective := range []func(){pe.Barrier, func() { a = must.Get(shmem.Alloc[int](pe, 1)) }, func() { a.Free() }, m.Free} {
			if pe.Rank() == 0 {
				time.Sleep(3 * time.Millisecond) // so that the others sleep
				for i := range count {
					m.Send(pe.Size()-1, i)
				}
			}
			collective()
		}
		check("messages", shmem.ReduceValue(pe.World(), shmem.OpSum, got), 4*count)
	})
}

func TestASlowEndBoundsTheQueuesOfAChain(t *testing.T) {
	const count, mostInFlight = 6 << 20, 6 << 20 / 8
	var sent, arrived atomic.Int64
	layout{Size: 4}.run(t, func(pe *shmem.PE) {
		var m *dist.Mailbox[int]
		m = must.Get(dist.NewMailbox(pe, func(_ int, batch []int) {
			for i := 0; pe.Rank() < 3 && i < len(batch); i++ {
				m.Send(pe.Rank()+1, batch[i])
			}
			if pe.Rank() == 3 {
				time.Sleep(50 * time.Microsecond)
				check("bounded", sent.Load()-arrived.Add(int64(len(batch))) < mostInFlight, true)
			}
		}))
		for i := 0; pe.Rank() == 0 && i < count/4 && arrived.Load() < count; i++ {
			m.Send(1, i)
			if i%1024 == 0 {
				sent.Store(int64(i))
			}
		}
		m.Free()
	})
}

func TestParallel(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const workers, count = 3, 20_000
		type message struct {
			worker, number int
			text           string
		}
		next := map[[2]int]int{}
		m := must.Get(dist.NewMailbox(pe, func(from int, batch []message) {
			for _, v := range batch {
				key := [2]int{from, v.worker}
				check("message", v, message{v.worker, next[key], "text"})
				next[key]++
			}
		}))
		m.Parallel(workers, func(worker int, s *dist.Sender[message]) {
			for i := range count {
				s.Send((pe.Rank()+worker)%pe.Size(), message{worker, i, "text"})
			}
		})
		m.Free()
		check("senders", len(next), workers)
		for _, n := range next {
			check("count", n, count)
		}
	})
}

func TestHandlersMayKeepStringsAndSlices(t *testing.T) {
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		type row struct {
			Name   string
			Values []int
		}
		rowOf := func(i int) row { return row{strconv.Itoa(i), slices.Repeat([]int{i}, i%4+i%1000/999*i/10)} }
		var rows []row
		var texts [][]byte
		ofRows := must.Get(dist.NewMailbox(pe, func(_ int, batch []row) { rows = append(rows, batch...) }))
		ofTexts := must.Get(dist.NewMailbox(pe, func(_ int, batch [][]byte) { texts = append(texts, batch...) }))
		const count = 100_000
		for i := range count {
			ofRows.Send((pe.Rank()+1)%pe.Size(), rowOf(i))
			ofTexts.Send((pe.Rank()+1)%pe.Size(), []byte(strconv.Itoa(i)))
		}
		dist.Wait(pe)
		for i := range count {
			_ = append(rows[i].Values, -1) // which must not reach a neighbour
			check("row", rows[i], rowOf(i))
			check("text", string(texts[i]), strconv.Itoa(i))
		}
	})
}

func TestSendsAllocateNothing(t *testing.T) {
	if race.Enabled {
		return // whose pools drop buffers
	}
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		type point struct{ x, y float64 }
		m, counts := must.Get(dist.NewMailbox(pe, func(int, []point) {})), must.Get(dist.NewMap[string](pe, sum))
		word := []byte("a word that is not short")
		check("allocations", testing.AllocsPerRun(10, func() {
			for i := range 100_000 {
				m.Send(0, point{1, 2})
				counts.Add(string(word[:1+i%len(word)]), 1)
			}
			dist.Wait(pe)
		}), 0)
	})
}

func TestService(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		l, count := layouts.Draw(rt, "layout"), rapid.IntRange(0, 30_000).Draw(rt, "count")
		l.run(rt, func(pe *shmem.PE) {
			words := must.Get(dist.NewService(pe, func(from int, requests []int32, replies []int) {
				for i, q := range requests {
					replies[i] += int(q)*100 + from*10 + pe.Rank()
				}
			}))
			parcels := must.Get(dist.NewService(pe, func(from int, requests []string, replies []parcel) {
				for i, q := range requests {
					replies[i] = parcelOf(from, pe.Rank(), must.Get(strconv.Atoi(q)))
				}
			}))
			numbers, others := make([]int, count), make([]parcel, count/50)
			for i := range numbers {
				words.Ask(i%pe.Size(), int32(i), &numbers[i])
				if i < len(others) {
					parcels.Ask(i%pe.Size(), strconv.Itoa(i), &others[i])
				}
				if i%5000 == 7 {
					check("call", words.Call(0, 5), 500+10*pe.Rank())
				}
			}
			dist.Wait(pe)
			for i, got := range numbers {
				check("reply", got, i*100+pe.Rank()*10+i%pe.Size())
			}
			for i, got := range others {
				check("parcel", got, parcelOf(pe.Rank(), i%pe.Size(), i))
			}
			if pe.Rank() == 0 { // the others are finalizing
				check("last call", words.Call(pe.Size()-1, 1), 100+pe.Size()-1)
			}
		})
	})
}

func TestTasks(t *testing.T) {
	type task struct {
		depth int
		path  []byte
	}
	rapid.Check(t, func(rt *rapid.T) {
		l, depth, seeded := layouts.Draw(rt, "layout"), rapid.IntRange(0, 13).Draw(rt, "depth"), rapid.IntRange(0, 2).Draw(rt, "seeded")
		l.run(rt, func(pe *shmem.PE) {
			leaves := must.Get(dist.NewMap[string](pe, sum))
			var seed []task
			if pe.Size()-1-pe.Rank() < seeded {
				seed = []task{{depth, []byte{byte(pe.Rank())}}}
			}
			dist.Tasks(pe, seed, func(t task, stack []task) []task {
				if t.depth == 0 {
					leaves.Add(string(t.path), 1)
					return stack
				}
				return append(stack, task{t.depth - 1, append(slices.Clip(t.path), 0)}, task{t.depth - 1, append(slices.Clip(t.path), 1)})
			})
			for _, n := range leaves.Local() {
				check("runs of a task", n, 1)
			}
			check("leaves", leaves.Len(), min(seeded, pe.Size())<<depth)
		})
	})
}

// A gift that is larger than a ring arrives in parts, and its taker starts on the first.
func TestTasksSurviveLargeGifts(t *testing.T) {
	type task struct {
		Children, Nap int
		Load          [100]byte
	}
	for size := 3; size <= 5; size++ {
		layout{Size: size, Tight: true}.run(t, func(pe *shmem.PE) {
			const leaves = 300
			ran := 0
			dist.Tasks(pe, []task{{Children: leaves, Nap: 20}}[:max(1-pe.Rank(), 0)], func(t task, stack []task) []task {
				ran++
				time.Sleep(time.Duration(t.Nap)*time.Millisecond + time.Duration(min(pe.Rank(), 1))*200*time.Microsecond)
				if t.Children > 0 {
					stack = append(append(stack, make([]task, t.Children)...), task{Nap: 50})
				}
				return stack
			})
			check("tasks", shmem.ReduceValue(pe.World(), shmem.OpSum, ran), leaves+2)
		})
	}
}

func TestChaosShufflesFrames(t *testing.T) {
	layout{Size: 3, Chaos: true}.run(t, func(pe *shmem.PE) {
		var order []int
		note := func(_ int, batch []int) { order = append(order, batch...) }
		boxes := []*dist.Mailbox[int]{must.Get(dist.NewMailbox(pe, note)), must.Get(dist.NewMailbox(pe, note))}
		orders := map[string]bool{}
		for range 100 {
			for i := 0; i < 4 && pe.Rank() == 1; i++ {
				boxes[i%2].Send(0, i)
				dist.Poll(pe)
			}
			dist.Wait(pe)
			if pe.Rank() == 0 {
				check("each mailbox's order", slices.Index(order, 0) < slices.Index(order, 2) && slices.Index(order, 1) < slices.Index(order, 3), true)
			}
			orders[fmt.Sprint(order)], order = true, nil
		}
		check("several orders", len(orders) > 2, pe.Rank() == 0)
	})
}

func TestTasksReachEveryPE(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		var seed []int
		if pe.Rank() == 0 {
			seed = make([]int, 300)
		}
		done := 0
		dist.Tasks(pe, seed, func(_ int, stack []int) []int {
			time.Sleep(time.Millisecond)
			done++
			return stack
		})
		check("took part", done > 0, true)
	})
}

func TestPollLeavesNoBrakeOn(t *testing.T) {
	layout{Size: 2}.run(t, func(pe *shmem.PE) {
		flag := must.Get(shmem.Alloc[int](pe, 1))
		var m *dist.Mailbox[int]
		m = must.Get(dist.NewMailbox(pe, func(_ int, batch []int) {
			for range batch[0] {
				m.Send(0, 0)
			}
		}))
		if pe.Rank() == 0 {
			m.Send(0, 300_000)
			dist.Poll(pe)
			shmem.Store(flag.On(1), 0, 1)
		}
		for shmem.WaitUntil(flag, 0, shmem.EQ, 1); pe.Rank() == 1 && flag.Local()[0] < 20_000; flag.Local()[0]++ {
			m.Send(1, 0)
		}
		shmem.Store(flag.On(0), 0, 1)
		m.Free()
	})
}

func TestLinesOnAnotherTeamHandlesMessages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "one")
	must.Do(os.WriteFile(path, []byte("line"), 0o644))
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const keys = 200_000
		m := must.Get(dist.NewMap[int](pe, sum))
		must.Do(dist.Lines(must.Get(pe.World().Split(0, -pe.Rank())), []string{path}, func(string) error {
			for i := range keys {
				m.Add(i, 1)
			}
			return nil
		}))
		check("keys", m.Len(), keys)
	})
}
