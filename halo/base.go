package halo

import (
	"errors"
	"fmt"

	"github.com/farside/farside/shmem"
)

// A base is the memory and the state that a grid or a plan has, whatever its type.
type base struct {
	pe       *shmem.PE
	kind     string // as in "halo.Grid"
	arrays   []interface{ Free() }
	channels []interface{ leave() }
	state    state
}

type state int

const (
	idle state = iota
	started
	freed
)

// agree returns an error on every member unless all give the same text.
func agree(t *shmem.Team, text string) (err error) {
	length := []int{len(text)}
	shmem.Broadcast(t, 0, length, length)
	first := make([]byte, length[0])
	shmem.Broadcast(t, 0, first, []byte(text))
	if string(first) != text {
		err = fmt.Errorf("the arguments differ: %s, but PE 0 has %s", text, first)
	}
	return shmem.FirstError(t, err)
}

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
	if panicked == nil {
		b.checkLive("Free")
		b.leave()
	}
	b.state = freed
	for _, a := range b.arrays {
		defer a.Free() // which then sees the panic, and lets it pass
	}
	b.arrays = nil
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
