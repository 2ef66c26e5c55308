package coll

import (
	"bytes"
	"errors"
	"hash/crc32"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/cleanup"
)

// Counts fit in the head of a contribution.
type Counts [headSize / 8]uint64

// A Subject is what a call acts on. The zero Subject is nothing.
type Subject struct {
	plural, text string
	hash         uint32
}

// SubjectOf returns the subject that a text describes. The plural names its kind in messages, as in "paths".
func SubjectOf(plural, text string) Subject {
	return Subject{plural, text, crc32.ChecksumIEEE([]byte(text))}
}

// Tally adds up the members' counts, in one round. All must give the same subject and the same call, of which the first 16
// bytes go in the signature. So a call that is built on others can start with this, to be named in a disagreement.
func (g *Group) Tally(call string, subject Subject, counts Counts) Counts {
	defer g.observe(call, event.None).End()
	g.Enter(call)
	defer g.Leave()
	g.subject = subject
	s := Signature{What: What(Named) | What(subject.hash)<<hashShift}
	copy(s.name(), call)
	data, add := mem.BytesOf(&counts), folder(folds.For(folds.Sum, folds.Uint64))
	a := g.across
	if a == nil {
		g.addUp(s, add, data)
		return counts
	}
	a.meet(s, 0, func() {
		a.local.addUp(s, add, data)
		if a.leads() {
			a.mine = append(a.mine, data...)
		}
	}, func(earlier, later []byte) { add.apply(earlier, earlier, later) })
	a.pass(0, data, a.mine)
	return counts
}

// Compare is a Tally of nothing. If the members' subjects differ, it returns that fault instead of panicking.
func (g *Group) Compare(call string, subject Subject) (err error) {
	defer func() {
		cause := recover()
		err, _ = cause.(error)
		if _, differ := errors.AsType[subjectError](err); !differ {
			cleanup.KeepPanicking(cause)
		}
	}()
	g.Tally(call, subject, Counts{})
	return nil
}

func (g *Group) addUp(s Signature, add folder, data []byte) {
	c := combiner{add, copy(g.nextPayload(len(data)), data)}
	g.combiningRound(s, 0, c)
	g.combine(c, data, g.top, nil)
}

// name returns where a signature of the kind Named has its name.
func (s *Signature) name() []byte { return mem.BytesOf(s)[mem.SizeOf[What]():] }

func (s Signature) callName() string {
	if s.What.kind() != Named {
		return s.What.kind().String()
	}
	return string(bytes.TrimRight(s.name(), "\x00"))
}
