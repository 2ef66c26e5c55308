package dist_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

func refusalOf[T any](pe *shmem.PE) error {
	_, err := dist.NewMailbox(pe, func(int, []T) {})
	return err
}

func TestConstructorsRefuse(t *testing.T) {
	type node struct {
		Value int
		Inner [2]struct{ Next *node }
	}
	type tree struct{ Children []tree }
	type nest [][1]nest
	layout{Size: 2}.run(t, func(pe *shmem.PE) {
		want := func(err error, text string) {
			if !strings.Contains(fmt.Sprint(err), text) {
				t.Errorf("got %v, want %q", err, text)
			}
		}
		want(refusalOf[node](pe), "dist.NewMailbox: type dist_test.node cannot travel between PEs: dist_test.node.Inner[i].Next is a pointer")
		want(refusalOf[[][]*string](pe), "[][]*string[i][i] is a pointer")
		want(refusalOf[tree](pe), "dist_test.tree.Children[i].Children is a []dist_test.tree inside a []dist_test.tree; keep the elements in one slice, and link them by index")
		want(refusalOf[nest](pe), "is a dist_test.nest inside a dist_test.nest")
		want(refusalOf[map[int]int](pe), "is a map")
		want(refusalOf[any](pe), "is an interface")
		_, err := dist.NewMap[struct{ X time.Time }](pe, sum)
		want(err, "cannot be a key: struct { X time.Time }.X is a time.Time, which == tells from the same instant in another zone; use its UnixNano")
		want([]func(*shmem.PE) error{refusalOf[int], refusalOf[uint]}[pe.Rank()](pe), "types differ: "+[]string{"int here, uint on PE 1", "uint here, int on PE 0"}[pe.Rank()])
		_, err = dist.NewMailbox(pe, []func(int, []int){func(int, []int) {}, nil}[pe.Rank()])
		want(err, "handle is nil")
		want(refusalOf[int](pe), "<nil>")
	})
}

func TestMisuse(t *testing.T) {
	const here = ` \(misuse_test.go:\d+\)`
	mailbox := func(pe *shmem.PE, handle func()) *dist.Mailbox[int] {
		return must.Get(dist.NewMailbox(pe, func(int, []int) { handle() }))
	}
	inHandler := func(pe *shmem.PE, f func()) {
		mailbox(pe, f).Send(1-pe.Rank(), 0)
		dist.Wait(pe)
	}
	echo := func(pe *shmem.PE) *dist.Service[int, int] {
		return must.Get(dist.NewService(pe, func(int, []int, []int) {}))
	}
	counts := func(pe *shmem.PE) *dist.Map[int, int] { return must.Get(dist.NewMap[int](pe, sum)) }
	array := func(pe *shmem.PE) *upc.Array[float64] { return must.Get(upc.Alloc[float64](pe, 4, 1)) }
	const waits = `called in a handler, which must not wait for other PEs`
	inTask := func(pe *shmem.PE, f func()) {
		dist.Tasks(pe, make([]int, pe.Rank()), func(_ int, stack []int) []int { f(); return stack })
	}
	const meets = `called in a task of dist.Tasks, which must make no collective call`
	for pattern, body := range map[string]func(*shmem.PE){
		`dist.Send: PE 2 is outside a job of 2 PEs`:                     func(pe *shmem.PE) { mailbox(pe, nil).Send(2, 0) },
		`dist.Ask: PE -1 is outside a job of 2 PEs`:                     func(pe *shmem.PE) { echo(pe).Ask(-1, 0, new(int)) },
		`dist.Ask: reply is nil`:                                        func(pe *shmem.PE) { echo(pe).Ask(0, 0, nil) },
		`dist.Send: used after Free`:                                    func(pe *shmem.PE) { m := mailbox(pe, nil); m.Free(); m.Send(0, 0) },
		`dist.Free: used after Free`:                                    func(pe *shmem.PE) { m := mailbox(pe, nil); m.Free(); m.Free() },
		`dist.Add: used after Free`:                                     func(pe *shmem.PE) { m := counts(pe); m.Add(1, 1); m.Free(); m.Add(1, 1) },
		`dist.Add: used after finalizing`:                               func(pe *shmem.PE) { m := counts(pe); pe.Finalize(); m.Add(1, 1) },
		`dist.Get: values has 0 elements for 1 keys`:                    func(pe *shmem.PE) { counts(pe).Get([]int{1}, nil, nil) },
		`dist.Free: objects differ: number \d here, number \d on PE \d`: func(pe *shmem.PE) { []*dist.Map[int, int]{counts(pe), counts(pe)}[pe.Rank()].Free() },
		`dist.Len: objects differ: number \d here, number \d on PE \d`:  func(pe *shmem.PE) { []*dist.Map[int, int]{counts(pe), counts(pe)}[pe.Rank()].Len() },
		`Lock: ` + waits:                                                func(pe *shmem.PE) { inHandler(pe, must.Get(shmem.NewLock(pe)).Lock) },
		`WaitUntil: ` + waits: func(pe *shmem.PE) {
			a := must.Get(shmem.Alloc[int](pe, 1))
			inHandler(pe, func() { shmem.WaitUntil(a, 0, shmem.EQ, 1) })
		},
		`Barrier: ` + waits:    func(pe *shmem.PE) { inHandler(pe, pe.Barrier) },
		`Sync: ` + waits:       func(pe *shmem.PE) { inHandler(pe, pe.Host().Sync) },
		`dist.Wait: ` + waits:  func(pe *shmem.PE) { inHandler(pe, func() { dist.Wait(pe) }) },
		`dist.Call: ` + waits:  func(pe *shmem.PE) { s := echo(pe); inHandler(pe, func() { s.Call(0, 0) }) },
		`dist.Get: ` + waits:   func(pe *shmem.PE) { m := counts(pe); inHandler(pe, func() { m.Get(nil, nil, nil) }) },
		`Barrier: ` + meets:    func(pe *shmem.PE) { inTask(pe, pe.Barrier) },
		`dist.Free: ` + meets:  func(pe *shmem.PE) { inTask(pe, counts(pe).Free) },
		`dist.Wait: ` + meets:  func(pe *shmem.PE) { inTask(pe, func() { dist.Wait(pe) }) },
		`dist.Tasks: ` + meets: func(pe *shmem.PE) { inTask(pe, func() { inTask(pe, nil) }) },
		`panic: on purpose`: func(pe *shmem.PE) {
			defer func() { _ = recover() }()
			inHandler(pe, func() { panic("on purpose") })
		},
		`panic: in a worker`: func(pe *shmem.PE) {
			mailbox(pe, nil).Parallel(2, func(int, *dist.Sender[int]) { panic("in a worker") })
		},
		`(dist.Wait|Barrier): collective calls differ: (dist.Wait here, Barrier|Barrier here, dist.Wait) on PE \d`: func(pe *shmem.PE) {
			dist.Wait(pe)
			if pe.Rank() == 0 {
				dist.Wait(pe)
			}
			pe.Barrier()
		},
		`dist.Update: index 4 is outside an array of length 4`:                       func(pe *shmem.PE) { dist.Update(array(pe), upc.Inc, []int{0, 4}, nil) },
		`dist.Gather: index -1 is outside an array of length 4`:                      func(pe *shmem.PE) { dist.Gather(array(pe), []float64{0}, []int{-1}) },
		`dist.Update: the operation Xor is not one that can update float64`:          func(pe *shmem.PE) { dist.Update(array(pe), upc.Xor, nil, nil) },
		`dist.Update: there are 2 values for 1 indices; give one, or one for each`:   func(pe *shmem.PE) { dist.Update(array(pe), upc.Add, []int{0}, []float64{1, 2}) },
		`dist.Update: arguments differ: M.. on array .* here, M.. on array .*`:       func(pe *shmem.PE) { dist.Update(array(pe), upc.Min<<pe.Rank(), nil, nil) },
		`dist.Delete: the key holds a NaN, which equals no key`:                      func(pe *shmem.PE) { must.Get(dist.NewMap[float64](pe, sum)).Delete(math.NaN()) },
		`dist.Lookup: the key holds a NaN, which equals no key`:                      func(pe *shmem.PE) { must.Get(dist.NewMap[float64](pe, sum)).Lookup(math.NaN()) },
		`dist.Ask: the key holds a NaN, which equals no key`:                         func(pe *shmem.PE) { must.Get(dist.NewMap[float64](pe, sum)).Ask(math.NaN(), new(int), nil) },
		`dist.Add: the key holds a NaN, which equals no key`:                         func(pe *shmem.PE) { must.Get(dist.NewMap[float64](pe, sum)).Add(math.NaN(), 1) },
		`dist.Owner: the key holds a NaN, which equals no key`:                       func(pe *shmem.PE) { dist.Owner(pe, [1]complex128{complex(0, math.NaN())}) },
		`dist.Collect: type \*int cannot travel between PEs: \*int is a pointer`:     func(pe *shmem.PE) { dist.Collect[*int](pe.World(), nil) },
		`dist.Lookup: the key belongs to PE \d; look it up there, or use Get or Ask`: func(pe *shmem.PE) { counts(pe).Lookup(1) },
		`dist.Lookup: used after Free`:                                               func(pe *shmem.PE) { m := counts(pe); m.Free(); m.Lookup(1) },
		`dist.Ask: used after Free`:                                                  func(pe *shmem.PE) { m := counts(pe); m.Free(); m.Ask(1, new(int), nil) },
		`dist.Ask: value is nil`:                                                     func(pe *shmem.PE) { counts(pe).Ask(1, nil, nil) },
		`dist.Parallel: ` + waits:                                                    func(pe *shmem.PE) { m := counts(pe); inHandler(pe, func() { m.Parallel(1, nil) }) },
		`dist.Add: the sender is used after its function has returned`: func(pe *shmem.PE) {
			var kept *dist.Adder[int, int]
			counts(pe).Parallel(1, func(_ int, a *dist.Adder[int, int]) { a.Add(1, 1); kept = a })
			kept.Add(1, 1)
		},
		`dist.Owner: type time.Time cannot be a key: .*`:                           func(pe *shmem.PE) { dist.Owner(pe, time.Time{}) },
		`Finalize: messages of dist.Send have not been sent; call dist.Wait first`: func(pe *shmem.PE) { mailbox(pe, nil).Send(0, 0); pe.Finalize() },
		`Finalize: messages .*have not been handled; call dist.Wait first`: func(pe *shmem.PE) {
			m := mailbox(pe, nil)
			if pe.Rank() == 0 {
				m.Send(1, 0)
				dist.Poll(pe)
			}
			pe.Finalize()
		},
	} {
		t.Run(pattern[:min(len(pattern), 40)], func(t *testing.T) { layout{Size: 2}.wantFailure(t, pattern+here, body) })
	}
}
