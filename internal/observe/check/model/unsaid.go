package model

// A thread that streams raises flags with no record. Whoever sees one learns what that thread has learnt without saying so yet.

// A lesson is what one thread learns in that way at one time. It takes from each thread, and each PE's polls, only once.
type lesson struct {
	number, time uint64
	learner      *thread
	untaught     int // threads
}

func (m *Model) lessonOf(t *thread) *lesson {
	if l := &m.lesson; l.learner != t || l.time != m.now {
		*l = lesson{l.number + 1, m.now, t, len(m.threads)}
	}
	return &m.lesson
}

// learnUnsaid has a thread learn all that the flags of a stream could carry.
func (m *Model) learnUnsaid(t *thread, from *stretch) {
	if len(from.watched) == 0 {
		m.learnProgress(t, from.thread)
		m.learnPolled(t, from.thread.pe)
		return
	}
	for i := 0; i < len(m.threads) && m.lessonOf(t).untaught > 0; i++ { // it may have observed any flag so far
		m.learnProgress(t, m.threads[i])
	}
}

// learnPolled has a thread learn what a blind PE may have polled since its last segment.
func (m *Model) learnPolled(t *thread, p *pe) {
	l := m.lessonOf(t)
	if !p.isBlind || p.taughtIn == l.number {
		return
	}
	p.taughtIn = l.number
	for _, r := range p.blindSpot.routes {
		m.learnCarried(t, r, r.flag.carries, r.flag.finishedAt)
	}
	for i := 0; i < len(p.inflows) && l.untaught > 0; i++ {
		m.learnUnsaid(t, p.inflows[i])
	}
}

// learnProgress has a thread learn all that any flag of another could carry so far.
func (m *Model) learnProgress(t, u *thread) {
	l := m.lessonOf(t)
	if u.taughtIn == l.number {
		return
	}
	u.taughtIn, l.untaught = l.number, l.untaught-1
	if u.streaming > 0 {
		t.raise(u.ran, m.now-1)
	} else {
		t.raise(u.ran, u.time-1)
	}
	t.join(&u.known)
	for _, s := range u.streams {
		if s == nil {
			continue
		}
		if fenced := u.known.at(s.fenced); fenced > 0 {
			t.raise(m.dimension(&s.arrived), fenced)
		}
		if s.signalledAt > 0 {
			t.raise(m.dimension(&s.allSignalled), s.signalledAt)
		}
	}
}
