package trace

import (
	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/ticks"
)

// A Pen fills one track, for a PE that is written in Go.
type Pen struct {
	recorder *Recorder
	track    *Track
	events   []Event
	event    *Event
}

// NewPen returns nil if there is no memory for a track.
func (r *Recorder) NewPen() *Pen {
	track, events := r.NewTrack()
	if track == nil {
		return nil
	}
	return &Pen{recorder: r, track: track, events: events}
}

// Start begins an event. End must come before the next.
func (p *Pen) Start(at site.ID, target, bytes int) {
	head := p.track.Head.Load()
	if head == p.track.Limit {
		p.recorder.MakeRoom(p.track)
	}
	p.event = &p.events[head/2&p.track.Mask]
	*p.event = Event{Start: ticks.Now(), Bytes: int64(bytes), Name: at, Target: int32(target)}
	atom.StoreRelease32(&p.track.Head, head+1)
}

// End ends the event, of a call that has returned or panicked.
func (p *Pen) End(returned bool) {
	p.event.End = ticks.Now()
	if !returned {
		p.event.Name |= unfinished
	}
	atom.StoreRelease32(&p.track.Head, p.track.Head.Load()+1)
}
