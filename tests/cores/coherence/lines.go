package coherence

import (
	"math/bits"
	"slices"
)

// MostCores is the size of the largest machine.
const MostCores = 256

const lineSize = 64

type span struct{ start, end uintptr }

// Share adds memory that the PEs share. The machine ignores any other.
func (m *Machine) Share(start uintptr, size int) {
	m.shared = append(m.shared, span{start, start + uintptr(size)})
}

type line struct {
	holders coreSet
	// These are of one operation.
	operation        int
	freeAt           int // the step at which its last move ends
	lookers, writers coreSet
}

// Access reports that the caller is about to read or write some bytes.
func Access(address, size uintptr, writes bool) {
	c := caller()
	if c == nil || size == 0 || !slices.ContainsFunc(machine.shared, func(s span) bool { return s.start <= address && address < s.end }) {
		return
	}
	for index := address / lineSize; index <= (address+size-1)/lineSize; index++ {
		machine.access(c, machine.line(index), writes)
	}
}

func (m *Machine) line(index uintptr) *line {
	l := m.lines[index]
	if l == nil {
		l = new(line)
		m.lines[index] = l
	}
	if l.operation != m.operation {
		*l = line{holders: l.holders, operation: m.operation}
	}
	return l
}

func (m *Machine) access(c *core, l *line, writes bool) {
	if !l.lookers.has(c.number) {
		l.lookers.add(c.number)
		c.looks++
	}
	if !l.holders.has(c.number) || writes && l.holders.size() > 1 {
		m.counts.Moves++
		l.freeAt = max(l.freeAt, c.step) + 1
		m.advance(l.freeAt)
	}
	l.holders.add(c.number)
	if writes {
		l.writers.add(c.number)
		m.counts.Writers, m.counts.Watchers = max(m.counts.Writers, l.writers.size()), max(m.counts.Watchers, l.holders.size()-1)
		m.takeAway(l, c)
	}
}

// takeAway leaves the writer with the only copy.
func (m *Machine) takeAway(l *line, writer *core) {
	for i, word := range l.holders {
		for ; word != 0; word &= word - 1 {
			if c := m.cores[64*i+bits.TrailingZeros64(word)]; c != writer {
				c.hasLostLine = true
				if c.isSpinning {
					c.isSpinning = false
					m.resume(c, writer.step)
				}
			}
		}
	}
	l.holders = coreSet{}
	l.holders.add(writer.number)
}

type coreSet [MostCores / 64]uint64

func (s *coreSet) has(number int) bool { return s[number/64]&(1<<(number%64)) != 0 }
func (s *coreSet) add(number int)      { s[number/64] |= 1 << (number % 64) }

func (s *coreSet) size() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}
