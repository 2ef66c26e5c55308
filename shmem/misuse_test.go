package shmem_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// faultOf returns the text of the *shmem.Error that f panics with, or else says what f did.
func faultOf(f func()) (text string) {
	defer func() {
		cause := recover()
		if fault, ok := cause.(*shmem.Error); ok {
			text = fault.Error()
		} else if cause != nil {
			text = fmt.Sprintf("a panic with %T: %v", cause, cause)
		}
	}()
	f()
	return "no panic"
}

type misuse struct {
	text string
	call func()
}

func checkMisuse(t *testing.T, pe *shmem.PE, all []misuse) {
	for _, m := range all {
		equal(t, pe, "panic", faultOf(m.call), fmt.Sprintf("shmem: PE %d: %s", pe.Rank(), m.text))
	}
}

func TestBadArguments(t *testing.T) {
	oneSided(t, []int{3}, func(t *testing.T, pe *shmem.PE) {
		a, signals, lock := alloc[int](pe, 8), alloc[uint64](pe, 2), must.Get(shmem.NewLock(pe))
		r, world, c, four := a.On(next(pe)), pe.World(), pe.NewContext(), []int{1, 2, 3, 4}
		var old int
		checkMisuse(t, pe, []misuse{
			{"On: PE 3 is outside a job of 3 PEs", func() { a.On(3) }},
			{"On: PE -1 is outside a job of 3 PEs", func() { a.On(-1) }},
			{"OnTeam: PE 3 is outside a team of 3 PEs", func() { a.OnTeam(world, 3) }},
			{"OnContext: PE -1 is outside a team of 3 PEs", func() { a.OnContext(c, -1) }},
			{"QuietOn: PE 3 is outside a job of 3 PEs", func() { pe.QuietOn(0, 3) }},
			{"QuietOn: PE 4 is outside a team of 3 PEs", func() { c.QuietOn(4) }},

			{"At: index 8 is outside an array of length 8", func() { r.At(8) }},
			{"Set: index -1 is outside an array of length 8", func() { r.Set(-1, 1) }},
			{"Set: index 2 is outside an array of length 2", func() { r.Slice(1, 3).Set(2, 1) }},
			{"Put: range [6:10] is outside an array of length 8", func() { r.Put(6, four) }},
			{"Put: range [9:9] is outside an array of length 8", func() { r.Put(9, nil) }},
			{"Get: range [-1:3] is outside an array of length 8", func() { r.Get(-1, four) }},
			{"PutNBI: range [5:9] is outside an array of length 8", func() { r.PutNBI(5, four) }},
			{"GetNBI: range [8:12] is outside an array of length 8", func() { r.GetNBI(8, four) }},
			{"Slice: range [3:9] is outside an array of length 8", func() { a.Slice(3, 9) }},
			{"Slice: range [3:2] is outside an array of length 8", func() { r.Slice(3, 2) }},
			{"Free: called on a slice, not on the array that Alloc returned", a.Slice(0, 8).Free},
			{"Resize: called on a slice, not on the array that Alloc returned", func() { _ = a.Slice(0, 8).Resize(1) }},
			{"Field: index 8 is outside an array of length 8", func() { shmem.Field(r, 8, func(p *int) *int { return p }) }},
			{"Field: the function did not return a field of its argument", func() { shmem.Field(r, 0, func(*int) *int { return &old }) }},

			{"PutStrided: range [0:10] is outside an array of length 8", func() { r.PutStrided(0, 3, four, 1, 4) }},
			{"PutStrided: the local slice has 4 elements, and needs 5", func() { r.PutStrided(0, 1, four, 2, 3) }},
			{"PutStrided: the stride is 0, so blocks of length 1 overlap", func() { r.PutStrided(0, 0, four, 1, 2) }},
			{"GetStrided: the stride is 0, so blocks of length 1 overlap", func() { r.GetStrided(0, 1, four, 0, 2) }},
			{"GetStrided: range [-1:3] is outside an array of length 8", func() { r.GetStrided(2, -1, four, 1, 4) }},
			{"GetStrided: range [8:9] is outside an array of length 8", func() { r.GetStrided(8, 0, four, 1, 4) }},
			{"PutBlocks: range [5:9] is outside an array of length 8", func() { r.PutBlocks(7, -2, four, 2, 2, 2) }},
			{"PutStrided: the local slice has the stride -1, and nothing lies before its start", func() { r.PutStrided(0, 1, four, -1, 2) }},
			{"PutStrided: the local slice has 0 elements, and needs 1", func() { r.PutStrided(0, 1, nil, 0, 2) }},
			{"GetStrided: 2 strides of -9223372036854775808 elements overflow", func() { r.GetStrided(0, math.MinInt, four, 1, 2) }},
			{"GetStrided: the count -1 is negative", func() { r.GetStrided(0, 1, four, 1, -1) }},
			{"PutBlocks: the stride is 1, so blocks of length 2 overlap", func() { r.PutBlocks(0, 2, four, 1, 2, 2) }},
			{"GetBlocks: 3 strides of 9223372036854775807 elements overflow", func() { r.GetBlocks(0, math.MaxInt, four, 1, 1, 3) }},

			{"PutSignal: index 2 is outside an array of length 2", func() { r.PutSignal(0, four, signals, 2, shmem.SignalSet, 1) }},
			{"PutSignal: range [5:9] is outside an array of length 8", func() { r.PutSignal(5, four, signals, 0, shmem.SignalSet, 1) }},
			{"PutSignalNBI: 2 is not a signal operation", func() { r.PutSignalNBI(0, four, signals, 0, 2, 1) }},
			{"FetchAddNBI: the place for the result is nil", func() { shmem.FetchAddNBI(r, 0, 1, nil) }},

			{"WaitUntil: index 8 is outside an array of length 8", func() { shmem.WaitUntil(a, 8, shmem.EQ, 0) }},
			{"Test: 6 is not a comparison", func() { shmem.Test(a, 0, 6, 0) }},
			{"WaitUntilAny: -1 is not a comparison", func() { shmem.WaitUntilAny(a, nil, -1, 0) }},
			{"TestAll: skip has 2 elements, and needs 8", func() { shmem.TestAll(a, make([]bool, 2), shmem.EQ, 0) }},
			{"WaitUntilSomeVector: values has 4 elements, and needs 8", func() { shmem.WaitUntilSomeVector(a, nil, shmem.EQ, four, nil) }},
			{"Unlock: this PE does not hold the lock", lock.Unlock},

			{"Destroy: the world and host teams cannot be destroyed", world.Destroy},
			{"Destroy: the world and host teams cannot be destroyed", pe.Host().Destroy},
			{"Broadcast: root 3 is outside a team of 3", func() { shmem.Broadcast(world, 3, four, four) }},
			{"Broadcast: src has 1 elements, and needs 4", func() { shmem.Broadcast(world, pe.Rank(), four, four[:1]) }},
			{"FixedCollect: dst has 4 elements, and needs 6", func() { shmem.FixedCollect(world, four, four[:2]) }},
			{"CollectInto: dst has 4 elements, and needs 12", func() { shmem.CollectInto(world, four, four) }},
			{"AllToAll: src has 4 elements, which 3 members cannot share equally", func() { shmem.AllToAll(world, four, four) }},
			{"AllToAll: dst has 2 elements, and needs 3", func() { shmem.AllToAll(world, four[:2], four[:3]) }},
			{"AllToAllStrided: src has 4 elements, and needs 5", func() { shmem.AllToAllStrided(world, four, 1, four, 2, 1) }},
			{"AllToAllStrided: dst has 4 elements, and needs 7", func() { shmem.AllToAllStrided(world, four, 3, four, 1, 1) }},
			{"ExchangeInto: in has 2 slices for a team of 3", func() { shmem.ExchangeInto(world, make([][]int, 2), make([][]int, 3)) }},
			{"ExchangeInto: a slice of in shares its capacity with another, or with out", func() {
				both := make([]int, 4)
				shmem.ExchangeInto(world, [][]int{both[:1], nil, nil}, [][]int{nil, both[3:], nil})
			}},
			{"Exchange: out has 2 slices for a team of 3", func() { shmem.Exchange(world, make([][]int, 2)) }},
			{"Gather: type string cannot be shared between PEs: string holds a pointer (string)", func() { shmem.Gather(world, "") }},
			{"Reduce: dst has 1 elements, and needs 4", func() { shmem.Reduce(world, shmem.OpSum, four[:1], four) }},
			{"ReduceFunc: dst has 1 elements, and needs 4", func() { shmem.ReduceFunc(world, sum[int], four[:1], four) }},
			{"ReduceValue: the operation xor is not defined on float64", func() { shmem.ReduceValue(world, shmem.OpXor, 1.0) }},
			{"InclusiveScan: the operation min is not defined on complex64", func() { shmem.InclusiveScan[complex64](world, shmem.OpMin, nil, nil) }},
		})

		outside := func(call string) string { return call + ": index 8 is outside an array of length 8" }
		for call, f := range map[string]func(shmem.Remote[int], int, int){
			"Store": shmem.Store[int], "Add": shmem.Add[int], "And": shmem.And[int], "Or": shmem.Or[int], "Xor": shmem.Xor[int],
		} {
			checkMisuse(t, pe, []misuse{{outside(call), func() { f(r, 8, 1) }}})
		}
		for call, f := range map[string]func(shmem.Remote[int], int, int) int{
			"Swap": shmem.Swap[int], "FetchAdd": shmem.FetchAdd[int], "FetchAnd": shmem.FetchAnd[int], "FetchOr": shmem.FetchOr[int], "FetchXor": shmem.FetchXor[int],
		} {
			checkMisuse(t, pe, []misuse{{outside(call), func() { f(r, 8, 1) }}})
		}
		checkMisuse(t, pe, []misuse{
			{outside("Load"), func() { shmem.Load(r, 8) }},
			{outside("Inc"), func() { shmem.Inc(r, 8) }},
			{outside("FetchInc"), func() { shmem.FetchInc(r, 8) }},
			{outside("CompareSwap"), func() { shmem.CompareSwap(r, 8, 0, 1) }},
			{outside("LoadNBI"), func() { shmem.LoadNBI(r, 8, &old) }},
		})

		pe.Barrier()
		equalSlices(t, pe, "array", a.Local(), make([]int, 8))
		equalSlices(t, pe, "signals", signals.Local(), make([]uint64, 2))
	})
}

func usesOfView(r shmem.Remote[int], cause string) []misuse {
	return []misuse{
		{"At: " + cause, func() { r.At(0) }},
		{"Set: " + cause, func() { r.Set(0, 1) }},
		{"Put: " + cause, func() { r.Put(0, []int{1}) }},
		{"Get: " + cause, func() { r.Get(0, nil) }},
		{"PutStrided: " + cause, func() { r.PutStrided(0, 1, []int{1}, 1, 1) }},
		{"Slice: " + cause, func() { r.Slice(0, 0) }},
		{"Direct: " + cause, func() { r.Direct() }},
		{"FetchAdd: " + cause, func() { shmem.FetchAdd(r, 0, 1) }},
	}
}

func usesOfArray(a *shmem.Array[int], cause string) []misuse {
	return []misuse{
		{"On: " + cause, func() { a.On(0) }},
		{"Local: " + cause, func() { a.Local() }},
		{"Slice: " + cause, func() { a.Slice(0, 1) }},
		{"Resize: " + cause, func() { _ = a.Resize(1) }},
		{"WaitUntil: " + cause, func() { shmem.WaitUntil(a, 0, shmem.EQ, 0) }},
		{"TestAny: " + cause, func() { shmem.TestAny(a, nil, shmem.EQ, 0) }},
	}
}

func TestUseAfterTheEnd(t *testing.T) {
	oneSided(t, []int{2}, func(t *testing.T, pe *shmem.PE) {
		a := alloc[int](pe, 4)
		for _, n := range []int{4, 2, 1 << 16} { // in place, and moved
			view, slice := a.On(next(pe)), a.Slice(0, 2)
			equal(t, pe, "Resize", a.Resize(n), nil)
			checkMisuse(t, pe, usesOfView(view, "memory used after Resize"))
			checkMisuse(t, pe, usesOfArray(slice, "memory used after Resize"))
		}

		view, lock := a.On(next(pe)), must.Get(shmem.NewLock(pe))
		a.Free()
		lock.Free()
		a, freed := alloc[int](pe, 1<<16), a // reuses the memory
		checkMisuse(t, pe, usesOfView(view, "memory used after Free"))
		checkMisuse(t, pe, usesOfArray(freed, "memory used after Free"))

		team := must.Get(pe.World().SplitStrided(0, 1, 2))
		destroyed, orphan := pe.NewContext(), team.NewContext()
		destroyed.Destroy()
		team.Destroy()
		checkMisuse(t, pe, []misuse{
			{"Free: memory freed twice", freed.Free},
			{"Free: memory freed twice", lock.Free},
			{"Lock: memory used after Free", lock.Lock},
			{"TryLock: memory used after Free", func() { lock.TryLock() }},
			{"Unlock: memory used after Free", lock.Unlock},
			{"Quiet: the context was destroyed", destroyed.Quiet},
			{"Destroy: the context was destroyed", destroyed.Destroy},
			{"OnContext: the context was destroyed", func() { a.OnContext(destroyed, 0) }},
			{"Fence: the team was destroyed", orphan.Fence},
			{"Barrier: the team was destroyed", team.Barrier},
			{"Destroy: the team was destroyed", team.Destroy},
			{"NewContext: the team was destroyed", func() { team.NewContext() }},
			{"OnTeam: the team was destroyed", func() { a.OnTeam(team, 0) }},
			{"Gather: the team was destroyed", func() { shmem.Gather(team, 0) }},
		})

		view, team = a.On(next(pe)), must.Get(pe.World().SplitStrided(0, 1, 2))
		pe.Finalize()
		checkMisuse(t, pe, usesOfView(view, "memory used after finalizing"))
		checkMisuse(t, pe, usesOfArray(a, "memory used after finalizing"))
		checkMisuse(t, pe, []misuse{
			{"Barrier: called after finalizing", pe.Barrier},
			{"Sync: called after finalizing", team.Sync},
			{"Alloc: called after finalizing", func() { alloc[int](pe, 1) }},
		})
	})
}

func TestZeroValuesBelongToNoPE(t *testing.T) {
	var team *shmem.Team
	var lock shmem.Lock
	var context *shmem.Context
	const zeroLock = "the lock is nil or a zero value, not one from NewLock"
	const zeroContext = "the context is nil or a zero value, not one from NewContext"
	const nilTeam = "the team is nil; a split gives that to the PEs that it leaves out"
	for _, m := range append(usesOfView(shmem.Remote[int]{}, "the view is a zero value, not one from Alloc or On"),
		misuse{"Lock: " + zeroLock, lock.Lock},
		misuse{"Unlock: " + zeroLock, (*shmem.Lock)(nil).Unlock},
		misuse{"Quiet: " + zeroContext, context.Quiet},
		misuse{"Destroy: " + zeroContext, new(shmem.Context).Destroy},
		misuse{"Barrier: " + nilTeam, team.Barrier},
		misuse{"NewContext: " + nilTeam, func() { team.NewContext() }},
		misuse{"ReduceValue: " + nilTeam, func() { shmem.ReduceValue(team, shmem.OpSum, 1) }},
		misuse{"Gather: " + nilTeam, func() { shmem.Gather(team, 1) }},
	) {
		if got, want := faultOf(m.call), "shmem: "+m.text; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The last PE differs from the rest. Each text is PE 0's, which then names that PE.
func TestDisagreementsReachEveryMember(t *testing.T) {
	eachSize(t, []int{2, 5, 11, 18, 66}, func(t *testing.T, size int) {
		defer withCores(min(size, 18))() // 18 members hear through relays, and 66 watch the root
		run(t, size, func(pe *shmem.PE) {
			odd, world, data := pe.Rank()/(size-1), pe.World(), make([]int64, 3*size)
			array := alloc[int64](pe, 1)
			either := func(calls ...func()) func() { return calls[odd] }
			for _, m := range []misuse{
				{"Alloc: sizes differ: 64 bytes here, 128", func() { alloc[int64](pe, 8+8*odd) }},
				{"Resize: sizes differ: 8 bytes here, 16", func() { _ = array.Resize(1 + odd) }},
				{"AllocAligned: alignments differ: 128 here, 256", func() { must.Get(shmem.AllocAligned[int64](pe, 1, 128<<odd)) }},
				{"Barrier: collective calls differ: Barrier here, Gather", either(pe.Barrier, func() { shmem.Gather(world, 1) })},
				{"ReduceValue: collective calls differ: Reduce here, Alloc",
					either(func() { shmem.ReduceValue(world, shmem.OpSum, 1) }, func() { alloc[int](pe, 1) })},
				{"Broadcast: roots differ: 0 here, 1", func() { shmem.Broadcast(world, odd, data, data) }},
				{"Broadcast: lengths differ: 1 elements here, 0", func() { shmem.Broadcast(world, 0, data[:1-odd], data) }},
				{"Reduce: lengths differ: 2 elements here, 3", func() { shmem.Reduce(world, shmem.OpSum, data, data[:2+odd]) }},
				{"FixedCollect: lengths differ: 2 elements here, 3", func() { shmem.FixedCollect(world, data, data[:2+odd]) }},
				{"ReduceValue: operations differ: sum of int64 here, max of int64",
					func() { shmem.ReduceValue(world, []shmem.Op{shmem.OpSum, shmem.OpMax}[odd], 1) }},
				{"ReduceValue: element types differ: int here, float64",
					either(func() { shmem.ReduceValue(world, shmem.OpSum, 1) }, func() { shmem.ReduceValue(world, shmem.OpSum, 1.0) })},
				{"Collect: element types differ: int64 here, uint8",
					either(func() { shmem.Collect(world, data) }, func() { shmem.Collect(world, []byte{1}) })},
				{"SplitStrided: arguments differ: (start 1, stride -1, size 2) here, (start 1, stride -1, size 1)",
					func() { must.Get(world.SplitStrided(1, -1, 2-odd)) }},
				{"Split2D: row lengths differ: 1 here, 0", func() { _, _, _ = world.Split2D(1 - odd) }},
			} {
				got := faultOf(m.call)
				if pe.Rank() == 0 {
					equal(t, pe, "panic", got, fmt.Sprintf("shmem: PE 0: %s on PE %d", m.text, size-1))
				} else if !strings.Contains(got, " differ: ") {
					t.Errorf("PE %d: got %q, while PE 0 was to get %q", pe.Rank(), got, m.text)
				}
			}
			equalSlices(t, pe, "a later collective", shmem.Gather(world, pe.Rank()), ranks(size))
		})
	})
}

func TestTwoGoroutinesInOneTeamsCollectives(t *testing.T) {
	refused := make(chan struct{})
	run(t, 2, func(pe *shmem.PE) {
		if pe.Rank() == 1 {
			<-refused // keeps the first goroutine inside
			pe.Barrier()
			return
		}
		inGoroutines(2, func(int) {
			if got := faultOf(pe.Barrier); got != "no panic" {
				equal(t, pe, "panic", got, "shmem: PE 0: Barrier: another thread or goroutine of this PE is in a collective on the same team")
				close(refused)
			}
		})
	})
}
