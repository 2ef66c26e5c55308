package core

import (
	"context"

	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

type (
	label    struct{ call, awaited string }
	labelKey struct{}
)

// WithLabel returns a context whose words take the place of Await's own.
func WithLabel(ctx context.Context, call, awaited string) context.Context {
	return context.WithValue(ctx, labelKey{}, &label{call, awaited})
}

// Await blocks until ready, which looks at this PE's symmetric memory, reports
// true. If ctx is cancelled first, it returns the context's error. Describe says what is missing.
func (pe *PE) Await(ctx context.Context, call string, ready func() bool, describe func() string) error {
	if l, isLabelled := ctx.Value(labelKey{}).(*label); isLabelled {
		call, describe = l.call, func() string { return "for " + l.awaited }
	}
	defer pe.Observe(event.Wait, call).End()
	pe.self.RefuseInHandler(call)
	pe.self.Waiter.CleanUps.RunPostponed(cleanup.NoTeam)
	c := wait.Call{Name: call, Kind: wait.Memory, Context: ctx}
	if ctx.Done() != nil {
		c.Kind = wait.Cancellable
	}
	return pe.self.Waiter.Until(&c, ready, func() (string, job.Meeting) { return describe(), job.Meeting{} }, nil)
}
