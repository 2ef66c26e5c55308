package shmem_test

import (
	"testing"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/shmem"
)

// A modeCell is the middle of three elements on the next PE.
type modeCell[T shmem.Scalar] struct {
	t *testing.T
	r shmem.Remote[T]
}

func newModeCell[T shmem.Scalar](t *testing.T, pe *shmem.PE) modeCell[T] {
	a, err := shmem.Alloc[T](pe, 3)
	if err != nil {
		panic(err)
	}
	return modeCell[T]{t, a.On((pe.Rank() + 1) % pe.Size())}
}

func (c modeCell[T]) wantUpdate(old, v, want T, forms ...func(shmem.Remote[T], int, T) T) {
	c.t.Helper()
	for i, update := range forms {
		shmem.StorePlain(c.r, 1, old)
		got := update(c.r, 1, v)
		var after [3]T
		c.r.Get(0, after[:])
		if got != old || after != [3]T{1: want} {
			c.t.Errorf("%T, form %d on %v with %v: returned %v and left %v, want %v", v, i, old, v, got, after, want)
		}
	}
}

func (c modeCell[T]) checkScalar(a, b T) {
	type remote = shmem.Remote[T]
	for _, store := range []func(remote, int, T){shmem.StorePlain[T], shmem.StoreOpaque[T], shmem.StoreRelease[T], shmem.StoreVolatile[T]} {
		for _, load := range []func(remote, int) T{shmem.LoadPlain[T], shmem.LoadOpaque[T], shmem.LoadAcquire[T], shmem.LoadVolatile[T]} {
			c.wantUpdate(a, b, b, func(r remote, i int, v T) T {
				defer store(r, i, v)
				return load(r, i)
			})
		}
	}
	c.wantUpdate(a, b, b, shmem.SwapVolatile[T], shmem.SwapAcquire[T], shmem.SwapRelease[T])
	for _, exchange := range []func(remote, int, T, T) T{shmem.CompareAndExchange[T], shmem.CompareAndExchangeAcquire[T], shmem.CompareAndExchangeRelease[T]} {
		c.wantUpdate(a, b, b, func(r remote, i int, v T) T { return exchange(r, i, a, v) })
		c.wantUpdate(a, b, a, func(r remote, i int, v T) T { return exchange(r, i, b, v) })
	}
	for i, set := range []func(remote, int, T, T) bool{
		shmem.CompareAndSet[T], shmem.WeakCompareAndSet[T], shmem.WeakCompareAndSetPlain[T],
		shmem.WeakCompareAndSetAcquire[T], shmem.WeakCompareAndSetRelease[T],
	} {
		shmem.StorePlain(c.r, 1, a)
		if set(c.r, 1, b, b) || !set(c.r, 1, a, b) || shmem.LoadPlain(c.r, 1) != b {
			c.t.Errorf("%T: compare-and-set %d is wrong", a, i)
		}
	}
}

func checkNumericModes[T shmem.Numeric](t *testing.T, pe *shmem.PE, a, b T) {
	c := newModeCell[T](t, pe)
	c.checkScalar(a, b)
	c.wantUpdate(a, b, a+b, shmem.FetchAddVolatile[T], shmem.FetchAddAcquire[T], shmem.FetchAddRelease[T])
}

func checkBitwiseModes[T shmem.Bitwise](t *testing.T, pe *shmem.PE, a, b, and, or, xor T) {
	c := newModeCell[T](t, pe)
	c.checkScalar(a, b)
	c.wantUpdate(a, b, and, shmem.FetchAndVolatile[T], shmem.FetchAndAcquire[T], shmem.FetchAndRelease[T])
	c.wantUpdate(a, b, or, shmem.FetchOrVolatile[T], shmem.FetchOrAcquire[T], shmem.FetchOrRelease[T])
	c.wantUpdate(a, b, xor, shmem.FetchXorVolatile[T], shmem.FetchXorAcquire[T], shmem.FetchXorRelease[T])
}

func TestEveryModeOnARemoteElement(t *testing.T) {
	oneSided(t, []int{2}, func(t *testing.T, pe *shmem.PE) {
		checkNumericModes[int8](t, pe, -100, -50)
		checkNumericModes[uint16](t, pe, 65000, 1000)
		checkNumericModes[float32](t, pe, 1.5, -0.25)
		checkNumericModes[int64](t, pe, -1<<40, 3)
		checkNumericModes(t, pe, 1e100, 2e99)
		checkBitwiseModes(t, pe, true, false, false, true, true)
		checkBitwiseModes[int16](t, pe, -4, 6, 4, -2, -6)
		checkBitwiseModes[uint32](t, pe, 12, 10, 8, 14, 6)
	})
}

func TestReleasePublishesPutsOfEveryContext(t *testing.T) {
	oneSided(t, []int{3}, func(t *testing.T, pe *shmem.PE) {
		const rounds = 30
		data, errData := shmem.Alloc[int](pe, 2*rounds)
		ready, errReady := shmem.Alloc[int](pe, 1)
		if errData != nil || errReady != nil {
			panic("no memory")
		}
		other := pe.NewContext()
		for i := range rounds { // the data goes to a third PE, where a fence would order nothing
			switch pe.Rank() {
			case 0:
				data.On(2).Set(2*i, i+1)
				data.OnContext(other, 2).Set(2*i+1, i+1)
				shmem.StoreRelease(ready.On(1), 0, i+1)
			case 1:
				shmem.WaitUntil(ready, 0, shmem.GT, i)
				if a, b := data.On(2).At(2*i), data.On(2).At(2*i+1); a != i+1 || b != i+1 {
					t.Errorf("round %d: the flag came with data %d and %d", i, a, b)
				}
			}
		}
	})
}

func TestBitwiseOperationWithoutACaseIsNotTakenForXor(t *testing.T) {
	transports["direct"].run(t, 1, func(pe *shmem.PE) {
		r := alloc[int](pe, 1).On(0)
		defer func() { equal[any](t, pe, "the panic", recover(), "an AtomicOp has no case") }()
		shmem.BitwiseIn(r, core.AtomicMul)
	})
}
