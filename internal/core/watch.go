package core

import (
	"context"

	"github.com/farside/farside/internal/mem"
	"github.com/farside/farside/internal/wait"
)

// Await blocks until ready, which looks at this PE's symmetric memory, reports
// true. If ctx is cancelled first, it returns the context's error.
func (pe *PE) Await(ctx context.Context, call string, ready func() bool) (err error) {
	kind := wait.Memory
	if ctx.Done() != nil {
		kind = wait.Cancellable
	}
	bell := &pe.self.Job.Record(pe.Rank()).Bell
	w := pe.self.Waiter.Begin(call, kind)
	defer w.End() // ready may panic
	for !ready() {
		if w.Spin() {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		bell.Store(1) // pairs with the load in Ring
		if ready() {
			break
		}
		w.Sleep(bell, 1, mem.AllChannels)
		if bell.Load() == 0 {
			w.Rouse()
		}
	}
	return nil
}
