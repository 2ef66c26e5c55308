package shmem_test

import (
	"fmt"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

type particle struct {
	Position [3]float32
	Hits     int32
	ID       uint64
}

func TestPutAndGet(t *testing.T) {
	t.Run("byte", putAndGet[byte])
	t.Run("int16", putAndGet[int16])
	t.Run("int64", putAndGet[int64])
	t.Run("complex128", putAndGet[complex128])
	t.Run("odd", putAndGet[[3]byte])
	t.Run("struct", putAndGet[particle])
	t.Run("empty", putAndGet[struct{}])
}

func putAndGet[T comparable](t *testing.T) {
	type transfer = func(r shmem.Remote[T], i int, local []T)
	ways := []struct {
		name     string
		put, get transfer
		blocking bool
	}{
		{"Put and Get", shmem.Remote[T].Put, shmem.Remote[T].Get, true},
		{"PutNBI and GetNBI", shmem.Remote[T].PutNBI, shmem.Remote[T].GetNBI, false},
		{"Set and At", func(r shmem.Remote[T], i int, src []T) {
			for k, v := range src {
				r.Set(i+k, v)
			}
		}, func(r shmem.Remote[T], i int, dst []T) {
			for k := range dst {
				dst[k] = r.At(i + k)
			}
		}, true},
	}
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		const length = 1030
		for w, way := range ways {
			for _, part := range [][2]int{{0, 0}, {length, 0}, {1, 1}, {length - 1, 1}, {3, 37}, {0, length}} {
				i, n := part[0], part[1]
				what := fmt.Sprintf("%s of %d at %d", way.name, n, i)
				want := noise[T](length, pe.Rank())
				a := allocWith(pe, want...)

				src := noise[T](n, pe.Rank(), w)
				way.put(a.On(next(pe)), i, src)
				if way.blocking {
					clear(src)
				}
				pe.Barrier()
				copy(want[i:], noise[T](n, previous(pe), w))
				equalSlices(t, pe, what+": target", a.Local(), want)

				got, want := noise[T](n+2), noise[T](n+2)
				way.get(a.On(next(pe)), i, got[1:n+1])
				if !way.blocking {
					pe.Quiet()
				}
				copy(want[1:], noise[T](n, pe.Rank(), w))
				equalSlices(t, pe, what+": read back", got, want)
				a.Free()
			}
		}
	})
}

func TestStridedTransfers(t *testing.T) {
	t.Run("byte", stridedTransfers[byte])
	t.Run("int64", stridedTransfers[int64])
	t.Run("struct", stridedTransfers[particle])
}

// Between hosts, the replies to these do not all fit the room that one round trip has.
func TestLargeStridedGets(t *testing.T) {
	oneSided(t, []int{2}, func(t *testing.T, pe *shmem.PE) {
		const length = 3 << 20
		a, theirs := allocWith(pe, noise[byte](length, pe.Rank())...), noise[byte](length, next(pe))
		for _, blockLen := range []int{1000, 600_000} {
			stride := blockLen + 1
			got, want := make([]byte, length/stride*blockLen), []byte{}
			a.On(next(pe)).GetBlocks(0, stride, got, blockLen, blockLen, length/stride)
			for i := range length / stride {
				want = append(want, theirs[i*stride:][:blockLen]...)
			}
			equalSlices(t, pe, fmt.Sprint("blocks of ", blockLen), got, want)
		}
	})
}

func stridedTransfers[T comparable](t *testing.T) {
	const length = 64
	patterns := []struct{ i, stride, localStride, blockLen, n int }{
		{0, 1, 1, 1, 0}, {length, 2, 2, 1, 0}, {5, 9, 7, 1, 1}, {0, 1, 1, 1, length}, {3, 6, 2, 1, 11}, {1, 1, 5, 1, 13},
		{2, 4, 4, 0, 3}, {2, 3, 3, 3, 5}, {4, 14, 5, 4, 5}, {0, 2, 9, 2, 7},
		{length - 1, -1, 1, 1, length}, {30, -3, 2, 1, 11}, {length - 4, -15, 5, 4, 5}, {0, -7, 1, 1, 1}, {0, -1, -1, 1, 0}, {7, 0, 0, 2, 1},
	}
	oneSided(t, []int{1, 3}, func(t *testing.T, pe *shmem.PE) {
		for _, p := range patterns {
			wantHere, wantBack := noise[T](length, pe.Rank()), noise[T](length)
			a, r := allocWith(pe, wantHere...), next(pe)
			src, received, back := noise[T](length, pe.Rank(), 1), noise[T](length, previous(pe), 1), noise[T](length)
			for k := range p.n {
				copy(wantHere[p.i+k*p.stride:], received[k*p.localStride:][:p.blockLen])
				copy(wantBack[k*p.localStride:], src[k*p.localStride:][:p.blockLen])
			}
			if p.blockLen == 1 {
				a.On(r).PutStrided(p.i, p.stride, src, p.localStride, p.n)
				pe.Barrier()
				a.On(r).GetStrided(p.i, p.stride, back, p.localStride, p.n)
			} else {
				a.On(r).PutBlocks(p.i, p.stride, src, p.localStride, p.blockLen, p.n)
				pe.Barrier()
				a.On(r).GetBlocks(p.i, p.stride, back, p.localStride, p.blockLen, p.n)
			}
			equalSlices(t, pe, fmt.Sprintf("put %+v", p), a.Local(), wantHere)
			equalSlices(t, pe, fmt.Sprintf("get %+v", p), back, wantBack)
			a.Free()
		}
	})
}

func TestZeroStrideRepeatsTheSource(t *testing.T) {
	oneSided(t, []int{1, 3}, func(t *testing.T, pe *shmem.PE) {
		a, got, p, me := alloc[int](pe, 7), make([]int, 5), 10+previous(pe), 10+pe.Rank()
		a.On(next(pe)).PutStrided(6, -3, []int{me}, 0, 3)
		a.On(next(pe)).PutBlocks(1, 3, []int{1, 2}, 0, 2, 2)
		pe.Barrier()
		equalSlices(t, pe, "put", a.Local(), []int{p, 1, 2, p, 1, 2, p})
		a.On(next(pe)).GetBlocks(5, 0, got, 3, 2, 2)
		equalSlices(t, pe, "get", got, []int{2, me, 0, 2, me})
		shmem.AllToAllStrided(pe.World(), got, 1, []int{me}, 0, 1)
		equalSlices(t, pe, "all to all", got[:pe.Size()], []int{10, 11, 12}[:pe.Size()])
	})
}

func TestSlicesShareTheArray(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		a := alloc[int](pe, 8)
		middle := a.Slice(2, 7)
		r := middle.Slice(1, 5).On(next(pe)).Slice(1, 3)
		equalSlices(t, pe, "lengths", []int{a.Len(), middle.Len(), r.Len(), cap(middle.Local())}, []int{8, 5, 2, 5})
		equal(t, pe, "Rank", r.Rank(), next(pe))
		r.Put(0, []int{pe.Rank() + 1, 77})
		middle.Local()[0] = 5

		atEnd := a.Slice(8, 8)
		atEnd.On(pe.Size()-1).Put(0, nil)
		a.On(pe.Size()-1).Slice(8, 8).Get(0, nil)
		equal(t, pe, "empty slice", len(atEnd.Local()), 0)
		pe.Barrier()
		equalSlices(t, pe, "array", a.Local(), []int{0, 0, 5, 0, previous(pe) + 1, 77, 0, 0})
	})
}

func TestDirectReachesAPeersMemory(t *testing.T) {
	runOnOneHost(t, 3, func(pe *shmem.PE) {
		a := alloc[int](pe, 4)
		direct, ok := a.On(next(pe)).Slice(1, 3).Direct()
		if !ok || len(direct) != 2 || cap(direct) != 2 {
			t.Fatalf("Direct gave %v, length %d and capacity %d", ok, len(direct), cap(direct))
		}
		direct[1] = pe.Rank() + 1
		pe.World().Sync()
		equalSlices(t, pe, "array", a.Local(), []int{0, 0, previous(pe) + 1, 0})
	})
}

func TestFieldActsOnOneField(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		a := alloc[particle](pe, 3)
		for rank := range pe.Size() {
			shmem.Add(shmem.Field(a.On(rank), 1, func(p *particle) *int32 { return &p.Hits }), 0, 2)
		}
		shmem.Field(a.On(next(pe)), 2, func(p *particle) *uint64 { return &p.ID }).Set(0, uint64(pe.Rank()+1))
		shmem.Field(a.On(next(pe)), 1, func(p *particle) *float32 { return &p.Position[2] }).Set(0, 0.5)
		pe.Barrier()
		equalSlices(t, pe, "array", a.Local(), []particle{
			{}, {Position: [3]float32{2: 0.5}, Hits: int32(2 * pe.Size())}, {ID: uint64(previous(pe) + 1)},
		})
	})
}

func TestViewsByTeamRank(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		a, last := alloc[int](pe, 3), pe.Size()-1
		reversed := must.Get(pe.World().SplitStrided(last, -1, pe.Size()))
		c := reversed.NewContext()
		equal(t, pe, "Context.Team", c.Team(), reversed)
		equal(t, pe, "OnTeam's rank", a.OnTeam(reversed, 0).Rank(), last)
		a.OnTeam(reversed, pe.Rank()).Set(0, pe.Rank()+1)
		a.OnContext(c, pe.Rank()).Set(2, pe.Rank()+2)
		c.Destroy()
		pe.Barrier()
		equalSlices(t, pe, "array", a.Local(), []int{last - pe.Rank() + 1, 0, last - pe.Rank() + 2})
	})
}

// Each way of ordering must put data in place before the flag that follows it.
func TestOrderingDeliversDataBeforeItsFlag(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		const n = 50
		data, flags, to := alloc[int](pe, n), alloc[uint64](pe, 3), next(pe)
		c := pe.NewContext()
		equal(t, pe, "Context.Team", c.Team(), pe.World())
		plain, onContext := data.On(to), data.OnContext(c, to)
		ordered := func(r shmem.Remote[int], flag shmem.Remote[uint64], order func()) func([]int, uint64) {
			return func(src []int, round uint64) {
				r.Put(0, src)
				order()
				shmem.Store(flag, 1, round)
			}
		}
		ways := []func(src []int, round uint64){
			ordered(plain, flags.On(to), pe.Fence),
			ordered(plain, flags.On(to), pe.Quiet),
			ordered(plain, flags.On(to), func() { pe.QuietOn(to) }),
			ordered(onContext, flags.OnContext(c, to), c.Fence),
			ordered(onContext, flags.On(to), c.Quiet),
			ordered(onContext, flags.On(to), func() { c.QuietOn(to) }),
			func(src []int, round uint64) { plain.PutSignal(0, src, flags, 1, shmem.SignalSet, round) },
			func(src []int, _ uint64) { plain.PutSignal(0, src, flags, 1, shmem.SignalAdd, 1) },
			func(src []int, round uint64) { plain.PutSignalNBI(0, src, flags, 1, shmem.SignalSet, round) },
			func(src []int, _ uint64) { onContext.PutSignalNBI(0, src, flags.Slice(1, 2), 0, shmem.SignalAdd, 1) },
		}
		rounds := 5 * len(ways)
		for round := 1; round <= rounds; round++ {
			way := round % len(ways)
			ways[way](noise[int](n, pe.Rank(), round), uint64(round))
			shmem.WaitUntil(flags, 1, shmem.EQ, uint64(round))
			equalSlices(t, pe, fmt.Sprint("way ", way), data.Local(), noise[int](n, previous(pe), round))
			c.Quiet()
			pe.Barrier()
		}
		equalSlices(t, pe, "flags", flags.Local(), []uint64{0, uint64(rounds), 0})
	})
}

func TestSignalsAddUpFromAllPEs(t *testing.T) {
	oneSided(t, sizes, func(t *testing.T, pe *shmem.PE) {
		data, signal := alloc[int](pe, pe.Size()), alloc[uint64](pe, 1)
		want := make([]int, pe.Size())
		for rank := range pe.Size() {
			want[rank] = rank + 1
			data.On(rank).PutSignal(pe.Rank(), []int{pe.Rank() + 1}, signal, 0, shmem.SignalAdd, 2)
			data.On(rank).PutSignal(0, nil, signal, 0, shmem.SignalAdd, 1)
		}
		shmem.WaitUntil(signal, 0, shmem.EQ, uint64(3*pe.Size()))
		equalSlices(t, pe, "data", data.Local(), want)
	})
}
