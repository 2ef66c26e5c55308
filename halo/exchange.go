package halo

import "github.com/farside/farside/shmem"

// An exchanger is a PE's cells, and the channel that fills its ghosts.
type exchanger[T any] struct {
	base
	memory *shmem.Array[T]
	cells  []T
	ghosts *channel[T]
}

func (e *exchanger[T]) allocCells(n int) (err error) {
	if e.memory, err = alloc[T](&e.base, n); err == nil {
		e.cells = e.memory.Local()[:n:n]
	}
	return err
}

// Exchange fills the ghosts with what their owners hold at their own Exchange or Start.
// It is Start and then Finish, and saves a copy of large transfers.
func (e *exchanger[T]) Exchange() {
	e.checkIdle("Exchange")
	e.ghosts.start(true)
	e.fill()
}

// Start sends the caller's own elements, as they are now, to the PEs that read them.
// It waits only if one of those is two exchanges behind. Until Finish, the program must leave its ghosts alone.
func (e *exchanger[T]) Start() {
	e.checkIdle("Start")
	e.ghosts.start(false)
	e.state = started
}

// Finish returns when the ghosts are filled. It follows Start.
func (e *exchanger[T]) Finish() {
	if e.state != started {
		e.checkLive("Finish")
		panic(e.misuse("Finish", "called without Start"))
	}
	e.fill()
	e.state = idle
}

func (e *exchanger[T]) fill() {
	for i := range e.ghosts.links {
		l := &e.ghosts.links[i]
		if values := e.ghosts.receive(l); values != nil {
			unpack(e.cells, l.in.stripes, values)
		}
	}
}
