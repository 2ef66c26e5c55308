package dist

import (
	"cmp"
	"fmt"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

func coreOf(pe *shmem.PE) *distcore.PE { return mem.Cast[distcore.PE](pe) }

func callOn(t *shmem.Team, name string) distcore.Call { return mem.Cast[distcore.Team](t).Call(name) }

// Wait returns when every message of every PE, and all that those caused, has been handled. It is collective.
func Wait(pe *shmem.PE) { mustStart(pe, "dist.Wait").Wait("dist.Wait") }

// Poll sends part-filled batches, and handles what has come. A PE that computes for long calls it now and then,
// so that the others need not wait. In a handler it does nothing.
func Poll(pe *shmem.PE) {
	if e := engine.Find(coreOf(pe)); e != nil {
		e.Poll("dist.Poll")
	}
}

// waitIfStarted is Wait within a call on the world, in a program that may never have used messages.
func waitIfStarted(c distcore.Call) {
	if e := engine.Find(c.PE()); e != nil {
		e.Wait(c.Name)
	}
}

func mustStart(pe *shmem.PE, call string) *engine.Engine {
	e, err := engine.Start(coreOf(pe), call)
	if err != nil {
		panic(err)
	}
	return e
}

// construct is the collective part of a constructor. Once the PEs have agreed on the types, and none has
// a refusal, it calls open. No message that is sent afterwards is handled before the constructor has returned.
func construct(pe *shmem.PE, call, types string, refusal error, open func(*engine.Engine)) error {
	e, err := engine.Start(coreOf(pe), call)
	if err != nil {
		return err
	}
	c := coreOf(pe).Call(call)
	if err := c.Agree("types", types); err != nil {
		return err
	}
	if err := c.FirstError(refusal); err != nil {
		return err
	}
	open(e)
	return nil
}

// beginWithElements starts a call in which elements travel. It panics on every member if they cannot, or if one has a refusal.
func beginWithElements[T any](t *shmem.Team, call string, refusal error) distcore.Call {
	c, plan := callOn(t, call), codec.For[T]()
	if err := c.Agree("element types", plan.String()); err != nil {
		panic(err)
	}
	if err := c.FirstError(cmp.Or(plan.Refusal, refusal)); err != nil {
		panic(err)
	}
	return c
}

func refuseNil(isNil bool, name string) error {
	if isNil {
		return fmt.Errorf("%s is nil", name)
	}
	return nil
}

// A program can inline another package's function into generic code of this one only if that has been instantiated here too.
var _ = []any{NewMap[string, int], NewMap[int, string], NewService[int, string], Owner[int], Update[int], Gather[int], Tasks[int]}
