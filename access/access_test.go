package access_test

import (
	"fmt"
	"math"
	"reflect"
	"sync"
	"testing"

	"github.com/farside/farside/access"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
)

type (
	flag    bool
	level   int16
	celsius float32
)

var global [3]uint64

// eachPlace calls check on the middle of three variables in each kind of
// place. The outer two must keep their values.
func eachPlace[T access.Value](t *testing.T, guard T, check func(*testing.T, *T)) {
	size := mem.SizeOf[T]()
	offHeap, err := access.Allocate(64)
	if err != nil {
		t.Fatal(err)
	}
	defer offHeap.Free()
	inView := func(v access.View, offset int) [3]*T {
		return [3]*T{access.At[T](v, offset), access.At[T](v, offset+size), access.At[T](v, offset+2*size)}
	}
	var fields struct{ before, it, after T }
	elements, globals := make([]T, 3), mem.View[T](mem.Bytes(global[:]), 3)
	for name, p := range map[string][3]*T{
		"field": {&fields.before, &fields.it, &fields.after}, "element": {&elements[0], &elements[1], &elements[2]},
		"global": {&globals[0], &globals[1], &globals[2]}, "off-heap": inView(offHeap, 0),
		"offset": inView(access.ViewOf(make([]int64, 8)).Slice(8, 64), 2*size),
	} {
		t.Run(fmt.Sprint(reflect.TypeFor[T](), "/", name), func(t *testing.T) {
			*p[0], *p[2] = guard, guard
			check(t, p[1])
			if *p[0] != guard || *p[2] != guard {
				t.Errorf("the neighbours became %v and %v", *p[0], *p[2])
			}
		})
	}
}

// wantUpdate checks that each form takes a variable from old to want with the operand v.
func wantUpdate[T access.Value](t *testing.T, p *T, old, v, want T, forms ...func(*T, T) T) {
	t.Helper()
	for i, update := range forms {
		*p = old
		if got := update(p, v); got != old || *p != want {
			t.Errorf("form %d on %v with %v: returned %v and left %v, want %v", i, old, v, got, *p, want)
		}
	}
}

func checkValue[T access.Value](t *testing.T, a, b T) {
	eachPlace(t, a, func(t *testing.T, p *T) {
		for i, store := range []func(*T, T){access.StorePlain[T], access.StoreOpaque[T], access.StoreRelease[T], access.StoreVolatile[T]} {
			for j, load := range []func(*T) T{access.LoadPlain[T], access.LoadOpaque[T], access.LoadAcquire[T], access.LoadVolatile[T]} {
				for _, v := range []T{a, b} {
					store(p, v)
					if *p != v || load(p) != v {
						t.Errorf("store %d and load %d of %v: got %v and %v", i, j, v, *p, load(p))
					}
				}
			}
		}
		wantUpdate(t, p, a, b, b, access.Swap[T], access.SwapAcquire[T], access.SwapRelease[T])
		for i, set := range []func(*T, T, T) bool{
			access.CompareAndSet[T], access.WeakCompareAndSet[T], access.WeakCompareAndSetPlain[T],
			access.WeakCompareAndSetAcquire[T], access.WeakCompareAndSetRelease[T],
		} {
			if *p = a; set(p, b, b) || *p != a || !set(p, a, b) || *p != b {
				t.Errorf("compare-and-set %d is wrong", i)
			}
		}
		for _, exchange := range []func(*T, T, T) T{access.CompareAndExchange[T], access.CompareAndExchangeAcquire[T], access.CompareAndExchangeRelease[T]} {
			wantUpdate(t, p, a, b, b, func(p *T, v T) T { return exchange(p, a, v) })
			wantUpdate(t, p, a, b, a, func(p *T, v T) T { return exchange(p, b, v) })
		}
	})
}

func checkNumber[T access.Number](t *testing.T, a, b T) {
	checkValue(t, a, b)
	eachPlace(t, a, func(t *testing.T, p *T) {
		wantUpdate(t, p, a, b, a+b, access.FetchAdd[T], access.FetchAddAcquire[T], access.FetchAddRelease[T])
	})
}

func checkBitwise[T access.Bitwise](t *testing.T, a, b, and, or, xor T) {
	eachPlace(t, a, func(t *testing.T, p *T) {
		wantUpdate(t, p, a, b, and, access.FetchAnd[T], access.FetchAndAcquire[T], access.FetchAndRelease[T])
		wantUpdate(t, p, a, b, or, access.FetchOr[T], access.FetchOrAcquire[T], access.FetchOrRelease[T])
		wantUpdate(t, p, a, b, xor, access.FetchXor[T], access.FetchXorAcquire[T], access.FetchXorRelease[T])
	})
}

func checkInteger[T interface {
	access.Number
	access.Bitwise
}](t *testing.T) {
	a, b := ^T(0x0c), ^T(0x15) // their sum carries out of the top
	checkNumber(t, a, b)
	checkBitwise(t, a, b, a&b, a|b, a^b)
}

func TestEveryModeOnEveryTypeAndPlace(t *testing.T) {
	for _, check := range []func(*testing.T){
		checkInteger[int8], checkInteger[int16], checkInteger[int32], checkInteger[int64], checkInteger[int], checkInteger[level],
		checkInteger[uint8], checkInteger[uint16], checkInteger[uint32], checkInteger[uint64], checkInteger[uint], checkInteger[uintptr],
	} {
		check(t)
	}
	checkNumber[float32](t, 1.25, -0.1)
	checkNumber(t, 1e100, -3e99)
	checkNumber[celsius](t, 36.6, 1.5)
	checkValue(t, true, false)
	checkValue[flag](t, false, true)
	checkBitwise(t, true, false, false, true, true)
	checkBitwise[flag](t, true, true, true, true, false)
}

func checkBits[T float32 | float64](t *testing.T) {
	nan, minusZero := T(math.NaN()), T(math.Copysign(0, -1))
	v := minusZero
	if access.CompareAndSet(&v, 0, 1) || !math.Signbit(float64(access.CompareAndExchange(&v, 0, 1))) || v != 0 {
		t.Error("+0 matched -0")
	}
	if !access.CompareAndSet(&v, minusZero, nan) || access.CompareAndSet(&v, -nan, 1) || !access.CompareAndSet(&v, nan, nan) {
		t.Error("a NaN must match its own bits, and no others")
	}
	if old := access.FetchAdd(&v, 1); !math.IsNaN(float64(old)) || !math.IsNaN(float64(v)) {
		t.Errorf("NaN + 1 returned %v and left %v", old, v)
	}
}

func TestFloatsCompareByBits(t *testing.T) {
	checkBits[float32](t)
	checkBits[float64](t)
}

func checkContention[T access.Number](t *testing.T) {
	const workers = 3
	rounds := 10001
	var cells [4]T
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for range rounds {
				access.FetchAdd(&cells[0], 1)
				for old := access.LoadOpaque(&cells[2]); !access.WeakCompareAndSet(&cells[2], old, old+1); {
					old = access.LoadOpaque(&cells[2])
				}
				access.Swap(&cells[3], 7)
			}
		})
	}
	running.Go(func() {
		for range rounds {
			access.StorePlain(&cells[1], access.LoadPlain(&cells[1])+1)
		}
	})
	running.Wait()
	if want := [4]T{T(workers * rounds), T(rounds), T(workers * rounds), 7}; cells != want {
		t.Errorf("%T: got %v, want %v", cells, cells, want)
	}
}

func TestNeighboursStayIntactUnderContention(t *testing.T) {
	checkContention[uint8](t)
	checkContention[int16](t)
	checkContention[float32](t)
	checkContention[int64](t)
}

func TestNothingAllocates(t *testing.T) {
	view := access.ViewOf(make([]int64, 2))
	if n := testing.AllocsPerRun(10, func() {
		var (
			small int8
			float float64
		)
		access.StoreRelease(&small, access.FetchOr(&small, 1)+access.FetchAdd(&small, 1)+access.LoadAcquire(&small))
		access.StoreVolatile(&float, access.CompareAndExchange(&float, 0, 1)+access.FetchAdd(&float, 1))
		access.FetchXor(access.At[uint32](view, 4), 1)
		access.FullFence()
	}); n != 0 && !race.Enabled {
		t.Errorf("%v allocations", n)
	}
}
