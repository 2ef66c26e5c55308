package halo

import "github.com/farside/farside/shmem"

// A PE that returns an error runs its deferred Free, and waits there for all PEs. Its neighbours may be waiting for its values.
// So Free first marks each word that a neighbour could wait on. The mark ends any such wait.
const hasLeft = 1 << 63

func (b *base) leave() {
	for _, c := range b.channels {
		c.leave()
	}
}

func (c *channel[T]) leave() {
	c.pe.Fence()
	for i := range c.links {
		l := &c.links[i]
		for parity := range uint64(2) {
			shmem.Or(c.signals.On(l.rank), l.theirs.signalOf(parity), hasLeft)
		}
		shmem.Or(c.starts.On(l.rank), l.theirs.link, hasLeft)
	}
}

// checkReached does not return if only the mark has ended a wait on a word.
func (c *channel[T]) checkReached(l *link[T], word, needed uint64) {
	if word&^hasLeft < needed {
		c.giveUp(l.rank)
	}
}

// giveUp leaves too, and meets the PE that is in Free with another collective. That lets its error out, if it has one.
func (c *channel[T]) giveUp(rank int) {
	c.base.leave()
	defer func() {
		_ = recover()
		panic(c.misuse(c.method, "PE %d will not take part, as some PE has called Free after fewer exchanges", rank))
	}()
	c.pe.World().Sync()
}
