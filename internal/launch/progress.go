package launch

import (
	"time"

	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch/hub"
)

// A pace follows one PE through a call that reads files. It counts time in looks, which leaves out the time that the job is stopped.
type pace struct {
	call      uint32        // job.Reading.Calls
	age       time.Duration // of the call
	since     time.Duration // the age from which the rate counts
	doneSince int64
}

// look follows each hang.Interval.
func (p *pace) look(r *job.Reading) hub.Progress {
	call, done := r.Calls.Load(), r.Done.Load()
	if call%2 == 0 {
		return hub.Progress{}
	}
	if call != p.call {
		*p = pace{call: call}
	}
	p.age += hang.Interval
	if p.since == 0 || done == 0 { // what comes before the first byte says nothing of the rate
		p.since, p.doneSince = p.age, done
	}
	now := hub.Progress{Age: p.age, Done: done, Total: r.Total.Load(), HasStream: r.HasStream.Load(), HasStdin: r.HasStdin.Load()}
	if done > p.doneSince {
		now.Rate = float64(done-p.doneSince) / (p.age - p.since).Seconds()
	}
	if left := float64(now.Total - done); left > now.Rate*longestForecast.Seconds() {
		now.Left = hub.Unknown
	} else if left > 0 {
		now.Left = time.Duration(left / now.Rate * float64(time.Second))
	}
	return now
}

const longestForecast = 1000 * time.Hour

// followReading gives the progress of this host's PEs to the bar, or to the hub.
func (s *supervisor) followReading() {
	var all hub.Progress
	for i, rank := range s.own {
		if r := s.job.Reading(rank); r != nil && !s.job.Exited(rank) && !s.hasEnded {
			all.Add(s.paces[i].look(r))
		}
	}
	if s.link == nil {
		s.output.bar.Show(all)
	} else if all != s.progress {
		s.tell(all)
	}
	s.progress = all
}
