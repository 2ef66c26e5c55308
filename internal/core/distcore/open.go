package distcore

import (
	"slices"
	"sync"

	"github.com/farside/farside/internal/core"
)

// CleanUp is as in core.Team, where there is no panic.
func (c Call) CleanUp(f func()) { c.team.CleanUp(c.Name, nil, f) }

// openThings are what a PE must close before it finalizes.
type openThings struct {
	pe         *PE
	mu         sync.Mutex
	complaints []*string
}

// MustClose makes it misuse to finalize before closed has been called. The complaint says what is still open.
func (pe *PE) MustClose(complaint string) (closed func()) {
	o := core.PartOf(pe.core(), func() *openThings { return &openThings{pe: pe} })
	o.mu.Lock()
	defer o.mu.Unlock()
	o.complaints = append(o.complaints, &complaint)
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.complaints = slices.DeleteFunc(o.complaints, func(c *string) bool { return c == &complaint })
	}
}

func (o *openThings) Closing(call string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.complaints) > 0 {
		o.pe.Fail(o.pe.Faultf(call, "%s", *o.complaints[0]))
	}
}

func (*openThings) Close(string) {}
