package dist

import (
	"cmp"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// A Mailbox carries values of one type to a handler on any PE.
type Mailbox[T any] struct{ sender Sender[T] }

// NewMailbox returns a mailbox whose messages go to handle, many at a time. It is collective.
// If T cannot travel, the error names the field.
func NewMailbox[T any](pe *shmem.PE, handle func(from int, batch []T)) (*Mailbox[T], error) {
	m, plan := new(Mailbox[T]), codec.For[T]()
	err := construct(pe, "dist.NewMailbox", plan.String(), cmp.Or(plan.Refusal, refuseNil(handle == nil, "handle")), func(e *engine.Engine) {
		m.sender.init(e.Open(&engine.Box{Call: engine.SendCall, Handle: receiver(false, handle)}))
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Send copies v for the handler on PE to, which may be the caller. When a batch is full, Send lets
// handlers run, and waits if the target is far behind. Otherwise the message stays here until [Wait] or [Poll].
func (m *Mailbox[T]) Send(to int, v T) { send(m.sender.lanes, to, v, m.sender.slow) }

// Parallel calls f in so many goroutines, each with a sender of its own, and runs handlers until all have returned.
// Those goroutines must make no other call of this package, and must not keep their senders. If one panics, the job ends.
func (m *Mailbox[T]) Parallel(workers int, f func(worker int, s *Sender[T])) {
	parallel(m.sender.out.Box, workers, func(worker int, out *engine.Writer) {
		s := new(Sender[T])
		s.init(out)
		f(worker, s)
	})
}

// Free ends the mailbox. It is collective, and starts with [Wait]. Like [shmem.Array.Free], it may be deferred.
func (m *Mailbox[T]) Free() {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	engine.Free(panicked, nil, m.sender.out.Box)
}
