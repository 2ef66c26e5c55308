package halo

import (
	"errors"
	"fmt"

	"github.com/farside/farside/shmem"
)

// A base is the memory and the state that a grid or a plan has, whatever its type.
type base struct {
	pe     *shmem.PE
	kind   string // as in "halo.Grid"
	arrays []interface{ Free() }
	state  state
}

type state int

const (
	idle state = iota
	started
	freed
)

// alloc is collective, and returns an array that is as long as any PE needs.
func alloc[T any](b *base, needed int) (*shmem.Array[T], error) {
	a, err := shmem.Alloc[T](b.pe, shmem.ReduceValue(b.pe.World(), shmem.OpMax, needed))
	if err == nil {
		b.arrays = append(b.arrays, a)
	}
	return a, err
}

// Free releases the memory, so the program's slices of it become invalid.
// It is collective over the world, and may be deferred as [shmem.Array.Free] may.
func (b *base) Free() {
	panicked := recover()
	if b.state != freed {
		for _, a := range b.arrays {
			defer a.Free() // which then sees the panic, and lets it pass
		}
	} else if panicked == nil {
		b.checkLive("Free")
	}
	b.state = freed
	if panicked != nil {
		panic(panicked)
	}
}

// abandon frees what a constructor has got, and returns its error, which all PEs have, under the constructor's name.
func (b *base) abandon(call string, err error) error {
	b.Free()
	if inner, isOfCall := errors.AsType[*shmem.Error](err); isOfCall {
		err = inner.Cause
	}
	return &shmem.Error{Rank: b.pe.Rank(), Call: call, Cause: err}
}

func (b *base) misuse(method, format string, args ...any) error {
	return &shmem.Error{Rank: b.pe.Rank(), Call: b.kind + "." + method, Cause: fmt.Errorf(format, args...)}
}

func (b *base) checkLive(method string) {
	if b.state == freed {
		panic(b.misuse(method, "called after Free"))
	}
}

func (b *base) checkIdle(method string) {
	if b.state != idle {
		b.checkLive(method)
		panic(b.misuse(method, "called between Start and Finish"))
	}
}
