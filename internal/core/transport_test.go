package core_test

import (
	"testing"

	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
)

// A claimant passes every operation on, and claims the capabilities that it is given.
type claimant struct {
	core.Transport
	claims core.Capabilities
}

func (c claimant) Capabilities() core.Capabilities { return c.claims }

func TestWrapperGetsOnlyTheCapabilitiesThatHold(t *testing.T) {
	type can = core.Capabilities
	some := new(outbox.Table)
	all := can{NearDirect: true, AllDirect: true, KeepsOrder: true, Outboxes: some}
	apart := inprocess.Options{HostOf: func(rank int) int { return rank }}
	for name, c := range map[string]struct {
		job          inprocess.Options
		claims, want can
	}{
		"one host":          {inprocess.Options{}, all, can{NearDirect: true, AllDirect: true, KeepsOrder: true}},
		"two hosts":         {apart, all, can{NearDirect: true, KeepsOrder: true, Outboxes: some}},
		"none beneath":      {inprocess.Options{Indirect: true}, all, can{}},
		"no outboxes":       {apart, can{NearDirect: true, KeepsOrder: true}, can{NearDirect: true, KeepsOrder: true}},
		"direct, unordered": {inprocess.Options{}, can{NearDirect: true, AllDirect: true}, can{NearDirect: true}},
		"outboxes alone":    {apart, can{Outboxes: some}, can{}},
	} {
		c.job.Install = func(pe *core.PE) {
			want := c.want
			if want.Outboxes != nil {
				want.Outboxes = pe.Can.Outboxes
			}
			pe.Wrap(claimant{pe.Transport(), c.claims})
			if pe.Can != want {
				t.Errorf("%s: got %+v, want %+v", name, pe.Can, want)
			}
		}
		if err := inprocess.Run(2, c.job, func(*core.PE) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
}
