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
	const call = "dist.Parallel"
	box, e := m.sender.out.Box, m.sender.out.Engine()
	pe := e.PE()
	box.CheckLive(call)
	pe.RefuseInHandler(call)
	if workers < 1 {
		panic(pe.Faultf(call, "the number of workers, %d, is not positive", workers))
	}
	e.Poll(call) // so that earlier messages go first
	// A worker's last batch is nil.
	batches, gone := make(chan *engine.Batch, workers), make(chan struct{})
	defer close(gone)
	handOver := func(b *engine.Batch) {
		select {
		case batches <- b:
			pe.Ring()
		case <-gone:
		}
	}
	for worker := range workers {
		go func() {
			defer handOver(nil)
			pe.Run(func() {
				s := new(Sender[T])
				s.init(box.NewWriter(handOver))
				defer s.close()
				f(worker, s)
			})
		}()
	}
	for left := workers; left > 0; {
		e.Await(call, false, func() bool { return len(batches) > 0 }, func() string { return "for its workers" })
		if b := <-batches; b == nil {
			left--
		} else {
			e.Dispatch(call, b)
		}
	}
}

func (s *Sender[T]) close() {
	s.out.Flush()
	s.lanes, s.slow = nil, func(int, T) {
		panic(s.out.Engine().PE().Faultf(s.out.Call, "the sender is used after its function has returned"))
	}
}

// Free ends the mailbox. It is collective, and starts with [Wait]. Like [shmem.Array.Free], it may be deferred.
func (m *Mailbox[T]) Free() {
	panicked := recover()
	defer distcore.KeepPanicking(panicked)
	engine.Free(panicked, nil, m.sender.out.Box)
}
