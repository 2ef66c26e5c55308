// Command program runs the cases of a file. See parity_test.go.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/farside/farside/shmem"
)

const length, last = 32, 2

type integer interface {
	int32 | uint32 | int64 | uint64
}

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		file, readErr := os.ReadFile(os.Args[1])
		lock, err := shmem.NewLock(pe)
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
		runners := map[string]func(kind, op string, n [6]int64){
			"int32": runner[int32](pe, lock), "uint32": runner[uint32](pe, lock), "int64": runner[int64](pe, lock), "uint64": runner[uint64](pe, lock),
		}
		for line := range strings.Lines(string(file)) {
			var kind, typ, op string
			var n [6]int64
			if _, err := fmt.Sscan(line, &kind, &typ, &op, &n[0], &n[1], &n[2], &n[3], &n[4], &n[5]); err != nil {
				return err
			}
			runners[typ](kind, op, n)
		}
		return nil
	})
}

func runner[T integer](pe *shmem.PE, lock *shmem.Lock) func(kind, op string, n [6]int64) {
	a, err := shmem.Alloc[T](pe, length)
	if err != nil {
		panic(err)
	}
	return func(kind, op string, n [6]int64) {
		own, out := a.Local(), make([]T, length)
		for i := range own {
			own[i] = T(100*pe.Rank() + i)
		}
		pe.Barrier()
		switch {
		case kind == "reduce":
			for i := range own {
				own[i] = T(n[pe.Rank()]) + T(i)
			}
			ops := map[string]shmem.Op{"and": shmem.OpAnd, "or": shmem.OpOr, "xor": shmem.OpXor, "max": shmem.OpMax, "min": shmem.OpMin, "sum": shmem.OpSum, "prod": shmem.OpProd}
			shmem.Reduce(pe.World(), ops[op], out[:n[3]], own[:n[3]])
		case kind == "broadcast":
			shmem.Broadcast(pe.World(), int(n[0]), out[:n[1]], own[:n[1]])
		case kind == "lock":
			contend(pe, lock, a.On(0), n, out)
		case kind == "wake" && pe.Rank() == 1:
			time.Sleep(time.Duration(n[0]) * time.Millisecond)
			shmem.Add(a.On(0), 0, 7)
		case pe.Rank() != 0:
		case kind == "wake":
			out[0] = shmem.WaitUntil(a, 0, shmem.NE, 0)
		case kind == "atomic":
			shmem.Swap(a.On(last), 1, T(n[0]))
			out[0] = atomic(a.On(last), op, T(n[1]), T(n[2]))
			a.On(last).Get(0, out[1:4])
		case kind == "condition":
			test(a.Slice(0, 3), op, n, out)
		case op == "get":
			a.On(last).GetBlocks(0, int(n[1]), out, int(n[0]), int(n[2]), int(n[3]))
		default:
			a.On(last).PutBlocks(0, int(n[0]), own, int(n[1]), int(n[2]), int(n[3]))
			pe.Quiet()
			a.On(last).Get(0, out)
		}
		if pe.Rank() == 0 {
			fmt.Println(out)
		}
		pe.Barrier()
	}
}

func atomic[T integer](r shmem.Remote[T], op string, operand, expected T) T {
	switch op {
	case "load":
		return shmem.Load(r, 1)
	case "compare_swap":
		return shmem.CompareSwap(r, 1, expected, operand)
	}
	return map[string]func(shmem.Remote[T], int, T) T{
		"swap": shmem.Swap[T], "add": shmem.FetchAdd[T], "and": shmem.FetchAnd[T], "or": shmem.FetchOr[T], "xor": shmem.FetchXor[T],
	}[op](r, 1, operand)
}

func oneIf[T integer](b bool) T {
	if b {
		return 1
	}
	return 0
}

func test[T integer](a *shmem.Array[T], op string, n [6]int64, out []T) {
	cmp, value := shmem.EQ+shmem.Cmp(slices.Index([]string{"eq", "ne", "gt", "ge", "lt", "le"}, op)), T(n[3])
	skip := []bool{n[4]&1 != 0, n[4]&2 != 0, n[4]&4 != 0}
	copy(a.Local(), []T{T(n[0]), T(n[1]), T(n[2])})
	out[0], out[1] = oneIf[T](shmem.Test(a, 0, cmp, value)), oneIf[T](shmem.TestAll(a, skip, cmp, value))
	for range 3 { // which finds every match in turn
		if i := shmem.TestAny(a, skip, cmp, value); i >= 0 {
			out[2] |= 1 << i
		}
	}
	for _, i := range shmem.TestSome(a, skip, cmp, value, nil) {
		out[3] |= 1 << i
	}
}

func contend[T integer](pe *shmem.PE, lock *shmem.Lock, counter shmem.Remote[T], n [6]int64, out []T) {
	for range n[oneIf[int32](pe.Rank() == 0)] {
		lock.Lock()
		counter.Set(0, counter.At(0)+1)
		lock.Unlock()
	}
	pe.Barrier()
	out[0] = counter.At(0)
	for i, rank := range []int{last, 0} { // the first finds it free, and the second held
		if pe.Rank() == rank {
			out[1+i] = oneIf[T](lock.TryLock())
		}
		pe.Barrier()
	}
	if pe.Rank() == last {
		lock.Unlock()
	}
}
