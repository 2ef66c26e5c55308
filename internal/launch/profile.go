package launch

import (
	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/tally"
)

// startProfile is given the name of the hub's file, if this node is to send its totals there.
func (s *supervisor) startProfile(gatheredIn string) (err error) {
	if gatheredIn != "" {
		s.profile, err = tally.StartPart(s.job, gatheredIn, func(p *profile.Profile) { s.tell(*p) })
	} else if s.plan.Profile != "" {
		s.profile, err = tally.Start(s.job, s.plan.Profile)
	}
	return err
}

// finishProfile writes the profile for the last time. The PEs must be gone.
func (s *supervisor) finishProfile() {
	if s.profile != nil {
		s.noteShortfall(s.profile.Finish())
	}
}
