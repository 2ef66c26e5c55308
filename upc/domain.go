package upc

import (
	"fmt"
	"reflect"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/shmem"
)

// A Hint says what a domain should favour. Every hint gives the same domain,
// since the processor's own atomics are the best choice for both.
type Hint uint8

// The hints.
const (
	HintDefault Hint = iota
	HintLatency
	HintThroughput
)

// A Domain performs a set of atomic operations on elements of type T. Any
// number of goroutines may use it at once.
//
// UPC promises atomicity only within a domain. Here all domains, the atomics of
// package shmem and those of package access are atomic against each other.
type Domain[T Element] struct {
	pe         *shmem.PE
	ops        Op
	typ        Type
	freed      bool
	addsInline bool // Add is allowed, and nothing observes it
	// byOperands has the operations that take so many operands, or none after Free.
	byOperands [3]Op
}

// NewDomain returns a domain for the operations in ops, such as Add|Min.
//
// It is collective, with equal arguments. It returns an error on every PE if
// they differ, or if an operation is not in [Type.AtomicOps] of T's type.
//
// UPC: upc_all_atomicdomain_alloc.
func NewDomain[T Element](pe *shmem.PE, ops Op, hints ...Hint) (*Domain[T], error) {
	return newDomain[T](pe, "NewDomain", TypeOf[T](), ops, hints)
}

// NewDomainOf is [NewDomain] for a type by its UPC name. T must have that
// type's size and kind, as int64 has for [LongLong].
func NewDomainOf[T Element](pe *shmem.PE, t Type, ops Op, hints ...Hint) (*Domain[T], error) {
	return newDomain[T](pe, "NewDomainOf", t, ops, hints)
}

type domainArguments struct {
	named, actual Type
	ops           Op
	hints         Hint
}

func (a domainArguments) String() string {
	return fmt.Sprintf("(%v, %v, hint %d) on elements of %v", a.named, a.ops, a.hints, a.actual)
}

func newDomain[T Element](pe *shmem.PE, call string, t Type, ops Op, hints []Hint) (*Domain[T], error) {
	defer coreOf(pe).Observe(event.Collective, "upc."+call).End()
	arguments := domainArguments{named: t, actual: TypeOf[T](), ops: ops}
	for _, hint := range hints {
		arguments.hints |= hint
	}
	if err := agree(pe, call, arguments); err != nil {
		return nil, err
	}
	switch invalid := ops &^ t.AtomicOps(); {
	case ops == 0:
		return nil, faultf(pe, call, "the set of operations is empty")
	case invalid != 0:
		return nil, faultf(pe, call, "%v is not an atomic operation on %v (%v)", invalid, t, reflect.TypeFor[T]())
	case !t.sameAs(arguments.actual):
		return nil, faultf(pe, call, "%v does not represent %v", reflect.TypeFor[T](), t)
	case arguments.hints > HintLatency|HintThroughput:
		return nil, faultf(pe, call, "%d is not a hint", arguments.hints)
	}
	d := &Domain[T]{pe: pe, ops: ops, typ: t}
	d.addsInline = ops&Add != 0 && coreOf(pe).Can.NearDirect
	for op := range ops.All() {
		d.byOperands[op.Operands()] |= op
	}
	return d, nil
}

// Type returns the type of the domain's elements.
func (d *Domain[T]) Type() Type { return d.typ }

// Ops returns the domain's operations.
func (d *Domain[T]) Ops() Op { return d.ops }

// Free ends this PE's use of the domain, and waits for no other PE. A domain
// holds nothing that would leak without it. On nil it does nothing.
//
// UPC: upc_all_atomicdomain_free.
func (d *Domain[T]) Free() {
	if d == nil {
		return
	}
	if d.freed {
		panic(faultf(d.pe, "Free", "the domain was freed twice"))
	}
	d.freed, d.addsInline, d.byOperands = true, false, [3]Op{}
}

// Relaxed performs op on element i of r, and returns the element's old value.
// Get, Inc and Dec take no operand, CSwap takes the expected value and the new
// one, and the others take one. Integers wrap.
//
// The operation is complete on return, and orders no access to other elements.
// Relaxed panics if op is not in the domain, or the operands do not match it.
//
// UPC: upc_atomic_relaxed.
func (d *Domain[T]) Relaxed(op Op, r shmem.Remote[T], i int, operands ...T) T {
	return atom.Inline(func() T {
		// With a constant op, this leaves one test of the domain and one call.
		if op == Add && len(operands) == 1 && d.addsInline && uint(i) < uint(r.Len()) {
			return shmem.FetchAddAcquire(r, i, operands[0])
		}
		if !coreOf(d.pe).Can.NearDirect {
			return d.asOneEvent("upc.Relaxed", op, r, i, operands)
		}
		return d.perform("Relaxed", op, r, i, operands)
	})
}

// Update is [Domain.Relaxed] with no result. It completes like a put, by the next quiet, barrier or
// strict operation. So between hosts, many updates travel together, and none waits for a round trip.
func (d *Domain[T]) Update(op Op, r shmem.Remote[T], i int, operands ...T) {
	if pe := coreOf(d.pe); !pe.Can.NearDirect {
		defer pe.ObserveTransfer(event.Atomic, "upc.Update", r.Rank(), mem.SizeOf[T]()).End()
	}
	d.update("Update", op, r, i, operands)
}

// UpdateAt is [Domain.Update] on the element of a shared array that p points to.
func (d *Domain[T]) UpdateAt(op Op, p Pointer[T], operands ...T) {
	r, i := p.locate("UpdateAt")
	d.Update(op, r, i, operands...)
}

// Strict is [Domain.Relaxed] that none of the caller's other accesses to shared
// memory can cross, puts included. All PEs see strict operations in one order.
//
// UPC: upc_atomic_strict.
func (d *Domain[T]) Strict(op Op, r shmem.Remote[T], i int, operands ...T) T {
	const mayOnlyRead = Get | CSwap | Min | Max
	pe := coreOf(d.pe)
	if atom.StronglyOrdered && pe.Can.AllDirect && op&mayOnlyRead == 0 {
		return d.perform("Strict", op, r, i, operands) // which is a fence by itself
	}
	if !pe.Can.NearDirect {
		defer pe.ObserveTransfer(event.Atomic, "upc.Strict", r.Rank(), mem.SizeOf[T]()).End()
	}
	pe.Quiet("upc.Strict", core.AllContexts)
	old := d.perform("Strict", op, r, i, operands)
	if !atom.StronglyOrdered || !pe.Can.AllDirect {
		pe.Quiet("upc.Strict", core.AllContexts)
	}
	return old
}

// RelaxedAt is [Domain.Relaxed] on the element of a shared array that p points to.
func (d *Domain[T]) RelaxedAt(op Op, p Pointer[T], operands ...T) T {
	r := p.checked("RelaxedAt").storage.On(p.Thread())
	if !coreOf(d.pe).Can.NearDirect {
		return d.asOneEvent("upc.RelaxedAt", op, r, p.local, operands)
	}
	return d.Relaxed(op, r, p.local, operands...)
}

// StrictAt is [Domain.Strict] on the element of a shared array that p points to.
func (d *Domain[T]) StrictAt(op Op, p Pointer[T], operands ...T) T {
	r, i := p.locate("StrictAt")
	if pe := coreOf(d.pe); !pe.Can.NearDirect {
		defer pe.ObserveTransfer(event.Atomic, "upc.StrictAt", r.Rank(), mem.SizeOf[T]()).End()
	}
	return d.Strict(op, r, i, operands...)
}

// IsFast reports whether each operation in ops is as quick on r as any atomic
// can be: it is in [Type.FastOps], and r is on this host.
//
// UPC: upc_atomic_isfast.
func IsFast[T Element](pe *shmem.PE, ops Op, r shmem.Remote[T]) bool {
	_, direct := r.Direct()
	return direct && coreOf(pe).Can.NearDirect && ops != 0 && ops&^TypeOf[T]().FastOps() == 0
}

func (d *Domain[T]) refusal(call string, op Op, r shmem.Remote[T], i, operands int) error {
	switch {
	case d.freed:
		return faultf(d.pe, call, "the domain was used after Free")
	case !op.isOneOf(d.ops):
		return faultf(d.pe, call, "%v is not one of the domain's operations, %v", op, d.ops)
	case operands != op.Operands():
		return faultf(d.pe, call, "%v takes %s, not %d", op, [...]string{"no operand", "1 operand", "2 operands"}[op.Operands()], operands)
	}
	return faultf(d.pe, call, "index %d is outside an array of length %d", i, r.Len())
}

// asOneEvent is Relaxed, however many operations of the transport it takes.
func (d *Domain[T]) asOneEvent(call string, op Op, r shmem.Remote[T], i int, operands []T) T {
	defer coreOf(d.pe).ObserveTransfer(event.Atomic, call, r.Rank(), mem.SizeOf[T]()).End()
	return d.perform("Relaxed", op, r, i, operands)
}
