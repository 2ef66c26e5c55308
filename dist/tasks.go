package dist

import (
	"cmp"
	"slices"
	"time"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/shmem"
)

// Tasks runs the tasks that the PEs bring as seed, and all that those give rise to. A task is whatever a message may be.
// Do runs one, appends any new ones to stack, and returns that. It may send, ask, add and call, but makes no collective call.
//
// Each PE works through its own stack, newest first, and one that runs out gets half of another's. Tasks is collective, and ends with [Wait].
func Tasks[T any](pe *shmem.PE, seed []T, do func(task T, stack []T) []T) {
	const call = "dist.Tasks"
	p, plan := &pool[T]{stack: slices.Clone(seed), rank: pe.Rank(), size: pe.Size(), hasAsked: map[int]bool{}}, codec.For[T]()
	if err := construct(pe, call, plan.String(), cmp.Or(plan.Refusal, refuseNil(do == nil, "do")), p.open); err != nil {
		panic(err)
	}
	e := p.notes.out.Engine()
	for !p.isOver {
		e.PE().RunTasks(func() { p.work(do) })
		p.rest()
		e.Await(call, true, func() bool { return p.isOver || len(p.gifts) > 0 || p.canLeave() }, func() string { return "for tasks" })
	}
	finish(e, call, p.tasks.out.Box, p.notes.out.Box)
}

// A pool is one PE's part of Tasks. An idle PE asks each of log n neighbours once, and they give when they can.
//
// The end is found as Dijkstra and Scholten do. The PEs start as a tree, in which each owes its parent 1. Each task of a gift is a debt too, which
// a PE that is in the tree pays at once. One that has left comes back as the giver's child. An idle PE that is owed nothing pays its parent, and leaves.
//
// The tasks themselves make the debt, and no note that follows them, so it does not matter in which order frames come. tasks.pml is a model of this.
type pool[T any] struct {
	rank, size   int
	stack, gifts []T // handlers add to gifts, as do may be using the stack
	tasks        Sender[T]
	notes        Sender[note]
	hungry       []int
	hasAsked     map[int]bool

	parent         int
	debt, owed     int // to the parent, and by others
	inTree, isOver bool
}

// A note pays so much of a debt, or is one of the constants.
type note int

const (
	asking note = -1 - iota
	over
)

const (
	// A PE looks up from its work about this often, and at least after so many tasks.
	lookEvery    = 20 * time.Microsecond
	tasksPerLook = 1 << 10
)

func (p *pool[T]) open(e *engine.Engine) {
	p.tasks.init(e.Open(&engine.Box{Call: "dist.Tasks", Handle: receiver(true, p.accept)}))
	p.notes.init(e.Open(&engine.Box{Call: "dist.Tasks", Handle: receiver(false, p.hear)}))
	p.parent, p.debt, p.owed, p.inTree = (p.rank-1)/2, 1, len(p.firstChildren()), true
}

func (p *pool[T]) firstChildren() []int {
	return slices.DeleteFunc([]int{2*p.rank + 1, 2*p.rank + 2}, func(child int) bool { return child >= p.size })
}

func (p *pool[T]) accept(from int, tasks []T) {
	p.gifts, p.hasAsked[from] = append(p.gifts, tasks...), false
	if p.inTree {
		p.tell(from, note(len(tasks)))
	} else {
		p.parent, p.debt, p.inTree = from, len(tasks), true
	}
}

func (p *pool[T]) hear(from int, notes []note) {
	for _, n := range notes {
		switch n {
		case asking:
			if !slices.Contains(p.hungry, from) { // it may ask again after each part of a large gift
				p.hungry = append(p.hungry, from)
			}
		case over:
			p.end()
		default:
			p.owed -= int(n)
		}
	}
}

func (p *pool[T]) tell(to int, n note) {
	p.notes.gather(to, []note{n})
	p.notes.out.SendNow(p.notes.out.Call, to)
}

func (p *pool[T]) end() {
	p.isOver = true
	for _, child := range p.firstChildren() {
		p.tell(child, over)
	}
}

func (p *pool[T]) work(do func(T, []T) []T) {
	for turn := 1; len(p.stack)+len(p.gifts) > 0; {
		stack, began := append(p.stack, p.gifts...), sys.Now()
		clear(p.gifts)
		p.gifts = p.gifts[:0]
		stack = p.share(stack)
		for i := 0; i < turn && len(stack) > 0; i++ {
			stack = do(stack[len(stack)-1], stack[:len(stack)-1])
		}
		p.stack = stack
		if took := sys.Now() - began; took < lookEvery {
			turn = min(2*turn, tasksPerLook)
		} else {
			turn = max(int(time.Duration(turn)*lookEvery/took), 1)
		}
		p.tasks.out.CatchUp(p.tasks.out.Call)
		p.tasks.out.Engine().PassOn(p.tasks.out.Call) // or an idle PE's request could lie here until this one is idle too
	}
}

// share gives every other task away, as the oldest tend to be the largest.
func (p *pool[T]) share(stack []T) []T {
	for len(p.hungry) > 0 && len(stack) > 1 {
		to := p.hungry[0]
		p.hungry = slices.Delete(p.hungry, 0, 1)
		kept := stack[:0]
		for i := range stack {
			if i%2 == 0 && i < len(stack)-1 {
				p.tasks.gather(to, stack[i:i+1])
			} else {
				kept = append(kept, stack[i])
			}
		}
		p.owed += len(stack) - len(kept)
		stack = kept
		p.tasks.out.SendNow(p.tasks.out.Call, to)
	}
	return stack
}

func (p *pool[T]) canLeave() bool { return p.inTree && p.owed == 0 && len(p.gifts) == 0 }

// rest is for a PE that has no tasks.
func (p *pool[T]) rest() {
	for distance := 1; distance < p.size; distance *= 2 {
		if neighbour := (p.rank + p.size - distance) % p.size; !p.hasAsked[neighbour] {
			p.hasAsked[neighbour] = true
			p.tell(neighbour, asking)
		}
	}
	if p.canLeave() {
		p.inTree = false
		if p.rank == 0 {
			p.end()
		} else {
			p.tell(p.parent, note(p.debt))
		}
	}
}
