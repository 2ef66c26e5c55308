package dist

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/upc"
)

// updateOps are the operations that Update takes.
const updateOps = upc.ReduceOps | upc.Set | upc.Sub | upc.Inc | upc.Dec

// Update applies op to element indices[i] of a, with values[i] as its operand, for each i. If there is one value, all indices have
// that; [upc.Inc] and [upc.Dec] need none. An index may occur many times, on any PEs. Op is not [upc.Get] or [upc.CSwap].
//
// Update is collective, with the same array and operation, and each PE brings its own indices. It starts with a barrier, and ends
// with [Wait]. The owners apply the updates with plain stores, so nothing else may use the array meanwhile.
// Indices and values may lie in the array itself, and count as they were before the call.
func Update[T upc.Element](a *upc.Array[T], op upc.Op, indices []int, values []T) {
	const call = "dist.Update"
	e, c := beginOn(a, call, op.String()+" on ")
	if valid := updateOps & (upc.TypeOf[T]().ReduceOps() | ^upc.ReduceOps); op&valid == 0 || op&(op-1) != 0 {
		panic(c.Faultf("the operation %v is not one that can update %v", op, reflect.TypeFor[T]()))
	}
	if op == upc.Inc || op == upc.Dec {
		op, values = map[upc.Op]upc.Op{upc.Inc: upc.Add, upc.Dec: upc.Sub}[op], []T{1}
	}
	if len(values) != 1 && len(values) != len(indices) {
		panic(c.Faultf("there are %d values for %d indices; give one, or one for each", len(values), len(indices)))
	}
	indices, values = apartFrom(a, c, indices), apartFrom(a, c, values)
	var only T
	if len(values) == 1 {
		only = values[0]
	}
	local, onlyOf := a.Local(), distcore.Gather(c, only)

	var places Sender[uint32]
	places.init(e.Open(&engine.Box{Call: call, Handle: receiver(false, func(from int, batch []uint32) {
		v := onlyOf[from]
		if op == upc.Add {
			for _, i := range batch {
				local[i] += v
			}
			return
		}
		for _, i := range batch {
			local[i] = updated(op, local[i], v)
		}
	})}))
	var pairs Sender[pair[T]]
	pairs.init(e.Open(&engine.Box{Call: call, Handle: receiver(false, func(_ int, batch []pair[T]) {
		for _, p := range batch {
			if op == upc.Add {
				local[p.place] += p.value
			} else {
				local[p.place] = updated(op, local[p.place], p.value)
			}
		}
	})}))

	var run [placesPerRun]upc.Place
	for done := 0; done < len(indices); done += len(run) {
		located := locate(c, a, run[:], indices[done:])
		switch {
		case len(values) > 1:
			for i, p := range located {
				pairs.Send(p.Owner, pair[T]{p.Local, values[done+i]})
			}
		case a.Len() <= math.MaxUint32:
			for _, p := range located {
				places.Send(p.Owner, uint32(p.Local))
			}
		default:
			for _, p := range located {
				pairs.Send(p.Owner, pair[T]{p.Local, only})
			}
		}
	}
	finish(e, call, places.out.Box, pairs.out.Box)
}

// apartFrom copies s if updates of a may change it. That must come before a collective, after which they start.
func apartFrom[T, E any](a *upc.Array[T], c distcore.Call, s []E) []E {
	if mayLieIn(a, c, mem.Bytes(s)) {
		return slices.Clone(s)
	}
	return s
}

func mayLieIn[T any](a *upc.Array[T], c distcore.Call, b []byte) bool {
	return mem.Overlap(b, mem.Bytes(a.Local())) || c.PE().IsPeersMemory(b)
}

type pair[T any] struct {
	place int
	value T
}

func updated[T upc.Element](op upc.Op, old, v T) T {
	switch op {
	case upc.Set:
		return v
	case upc.Sub:
		return old - v
	}
	return upc.Combine(op, old, v)
}

// Gather sets dst[i] to element indices[i] of a, for each i. Dst may overlap indices, or lie in the array itself.
//
// It is collective, with the same array, and each PE brings its own indices. It starts with a barrier, and ends with [Wait].
func Gather[T any](a *upc.Array[T], dst []T, indices []int) {
	const call = "dist.Gather"
	e, c := beginOn(a, call, "")
	if len(dst) < len(indices) {
		panic(c.Faultf("dst has %d elements for %d indices", len(dst), len(indices)))
	}
	dst = dst[:len(indices)]
	results, changesArray := dst, mayLieIn(a, c, mem.Bytes(dst)) // as in a[i] = a[a[i]]
	isIndirect := changesArray || mem.Overlap(mem.Bytes(dst), mem.Bytes(indices))
	if isIndirect {
		results = make([]T, len(indices))
	}
	var boxes []*engine.Box
	switch {
	case c.PE().AllDirect():
		load(c, a, results, indices)
	case a.Len() <= math.MaxUint32:
		boxes = ask[uint32](e, c, a, results, indices)
	default:
		boxes = ask[int](e, c, a, results, indices)
	}
	changers := e.WaitAndSum(call, distcore.Subject{}, uint64(oneIf(changesArray)))
	if isIndirect {
		copy(dst, results)
	}
	if changers > 0 { // no PE may read the array before the others have written it
		e.Wait(call)
	}
	engine.Close(call, boxes...)
}

func load[T any](c distcore.Call, a *upc.Array[T], dst []T, indices []int) {
	parts := make([][]T, c.Size())
	for rank := range parts {
		parts[rank], _ = a.On(rank).Direct()
	}
	var run [placesPerRun]upc.Place
	for done := 0; done < len(indices); done += len(run) {
		for i, p := range locate(c, a, run[:], indices[done:]) {
			dst[done+i] = parts[p.Owner][p.Local]
		}
	}
}

func ask[I uint32 | int, T any](e *engine.Engine, c distcore.Call, a *upc.Array[T], dst []T, indices []int) []*engine.Box {
	local := a.Local()
	s := openService(e, c.Name, func(_ int, places []I, values []T) {
		for i, place := range places {
			values[i] = local[place]
		}
	})
	var run [placesPerRun]upc.Place
	for done := 0; done < len(indices); done += len(run) {
		for i, p := range locate(c, a, run[:], indices[done:]) {
			s.Ask(p.Owner, I(p.Local), &dst[done+i])
		}
	}
	return s.asker.boxes()
}

const placesPerRun = 256

// locate finds the first indices, as many as there is room for.
func locate[T any](c distcore.Call, a *upc.Array[T], room []upc.Place, indices []int) []upc.Place {
	indices = indices[:min(len(indices), len(room))]
	if n := a.LocateAll(room, indices); n < len(indices) {
		panic(c.Faultf("index %d is outside an array of length %d", indices[n], a.Len()))
	}
	return room[:len(indices)]
}

// beginOn is a barrier at which the PEs agree on an array, and on what they do to it.
func beginOn[T any](a *upc.Array[T], call, what string) (*engine.Engine, distcore.Call) {
	pe := a.PE()
	e, c := mustStart(pe, call), coreOf(pe).Call(call)
	pe.Quiet()
	if err := c.Agree("arguments", fmt.Sprintf("%sarray %d of %d elements", what, a.Pointer(0).Ptr(), a.Len())); err != nil {
		panic(err)
	}
	return e, c
}

// finish waits, and closes the boxes of a call that has its own.
func finish(e *engine.Engine, call string, boxes ...*engine.Box) {
	e.Wait(call)
	engine.Close(call, boxes...)
}
