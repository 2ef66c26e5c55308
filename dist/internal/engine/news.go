package engine

import (
	"math/bits"
	"sync/atomic"
)

// A PE with many links does not look at every ring. A peer on its host announces each write, by setting the link's bit in the
// PE's news. A peer on another host does not, as that would cost a packet more, so those links are always watched.

const linksPerWord = 64

// A newsWord has a bit for each of some links. Their peers set those, and the PE clears them.
type newsWord struct {
	atomic.Uint64
	_ [120]byte
}

func placeInNews(link int) (word int, bit uint64) {
	return link / linksPerWord, 1 << (link % linksPerWord)
}

// watchLinks decides which links are announced. Both ends of each come to the same answer.
func (e *Engine) watchLinks() {
	e.watched = make([]uint64, len(e.news))
	if len(e.links) <= e.ScanUpTo {
		e.news = nil
	}
	hostOf := e.pe.HostOf()
	for i := range e.links {
		l := &e.links[i]
		l.isAnnounced = e.news != nil && (hostOf == nil || hostOf[l.peer] == hostOf[e.pe.Rank()])
		if !l.isAnnounced {
			word, bit := placeInNews(i)
			e.watched[word] |= bit
		}
	}
}

// announce follows writes to a link.
func (e *Engine) announce(l *link) {
	if l.isAnnounced {
		word, bit := placeInNews(l.back)
		e.memory.Mark(e.call, l.peer, &e.news[word].Uint64, bit)
	}
}

// isAnyRingDue reports whether drainAll would find a frame to look at.
func (e *Engine) isAnyRingDue() bool {
	for word, links := range e.watched {
		if e.news != nil {
			links |= e.news[word].Load()
		}
		for ; links != 0; links &= links - 1 {
			if i := word*linksPerWord + bits.TrailingZeros64(links); e.isDue(&e.links[i], e.written[i].Load()) {
				return true
			}
		}
	}
	return false
}

func (e *Engine) isDue(l *link, written uint64) bool {
	return written != l.read && l.dueAt <= e.stamp.Load()
}

// drainAll watches an announced link until its ring is empty. It clears the bit before it reads the counter, so no write goes unnoticed.
func (e *Engine) drainAll(m mode) (moved bool) {
	for word := range e.watched {
		if e.news != nil && e.news[word].Load() != 0 {
			e.watched[word] |= e.news[word].Swap(0)
		}
		for links := e.watched[word]; links != 0; links &= links - 1 {
			i := word*linksPerWord + bits.TrailingZeros64(links)
			l, written := &e.links[i], e.written[i].Load() // pairs with the signal in pump
			if e.isDue(l, written) {
				moved = e.drain(l, e.data[i*e.ringSize:][:e.ringSize], written, m) || moved
			}
			if l.isAnnounced && l.read == written {
				e.watched[word] &^= links & -links
			}
		}
	}
	return moved
}
