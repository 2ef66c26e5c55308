package core

import (
	"context"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// Await blocks until ready, which looks at this PE's symmetric memory, reports
// true. If ctx is cancelled first, it returns the context's error. Describe says what is missing.
func (pe *PE) Await(ctx context.Context, call string, ready func() bool, describe func() string) error {
	defer pe.Observe(event.Wait, call).End()
	pe.RefuseInHandler(call)
	pe.settle()
	// The answer may depend on what is held. Another thread may keep adding to that, so the turns are few.
	const turns = 8
	for turn := 0; turn < turns && pe.chaos != nil && pe.chaos.Holding() && ctx.Err() == nil; turn++ {
		if ready() {
			return nil
		}
		pe.chaos.Advance()
		pe.self.Waiter.LeaveIfEnded()
	}
	kind := wait.Memory
	if ctx.Done() != nil {
		kind = wait.Cancellable
	}
	return pe.await(ctx, call, kind, nil, ready, nil, func() (string, job.Meeting) { return describe(), job.Meeting{} })
}

// AwaitPeer blocks until ready reports true, which whatever brings that about
// must follow by ringing this PE's doorbell. Now and then it asks hopeless for a
// reason to end the job.
func (pe *PE) AwaitPeer(call string, kind wait.Kind, m job.Meeting, ready func() bool, hopeless func() string) {
	var errands coll.Errands
	if m.Size > 0 {
		errands = pe.self.ErrandsIn(m.Team)
	}
	if errands != nil {
		errands.Begin(call)
		defer errands.End()
	}
	// Nothing cancels it.
	_ = pe.await(context.Background(), call, kind, errands, ready, hopeless, func() (string, job.Meeting) { return "", m })
}

func (pe *PE) await(ctx context.Context, call string, kind wait.Kind, errands coll.Errands, ready func() bool, hopeless func() string,
	describe func() (string, job.Meeting),
) error {
	doorbell := &pe.self.Job.PEInfo(pe.Rank()).Doorbell
	w := pe.self.Waiter.Begin(call, kind)
	defer w.End() // ready may panic
	for !ready() {
		if errands != nil && errands.Due() {
			pe.self.RunErrands(&w)
			w = pe.self.Waiter.Begin(call, kind)
			continue
		}
		if w.Spin() {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if w.Due() {
			w.Show(describe())
		}
		armed := sys.Arm(doorbell)
		if ready() {
			break
		}
		if errands != nil && errands.Due() {
			continue
		}
		if w.Sleep(doorbell, armed, sys.AllChannels) && hopeless != nil {
			if cause := hopeless(); cause != "" {
				w.Fail("%s", cause)
			}
		}
		if doorbell.Load() != armed {
			w.Rouse()
		}
	}
	return nil
}
