package model

import (
	"slices"

	"github.com/farside/farside/internal/observe/check/record"
)

// A scatter is loads or stores of one site, in regions that only their PE's program has used.
// Most are over for everyone before another comes there, and so never reach the shadow.
type scatter struct {
	entry
	addresses []uint64
}

const mostScattered = 1 << 16

// scatter takes an access at each of some addresses, and keeps the slice.
func (m *Model) scatter(t *thread, r record.Record, addresses []uint64) {
	p := t.pe
	addresses = slices.DeleteFunc(addresses, func(address uint64) bool {
		if address%regionSize+r.Size <= regionSize && !p.symmetric.isSharedAt(address, r.Size) {
			return false
		}
		r.Address = address
		m.access(t, &r, nil)
		return true
	})
	e := t.entryOf(&r)
	if e.writes() {
		e.mayRaiseFlag, e.route = true, t.route(0, p.rank)
	}
	p.scatters, p.scattered = append(p.scatters, scatter{e, addresses}), p.scattered+cap(addresses)+leastCredit
	if p.scattered > mostScattered {
		m.placeScatters(p, mostScattered/2)
	}
}

// placeScatters drops those that are settled, and puts the oldest aside in their regions until so many addresses are left.
func (m *Model) placeScatters(p *pe, left int) {
	p.scatters = slices.DeleteFunc(p.scatters, func(s scatter) bool {
		isSettled := m.isSettled(&s.entry, p.rank)
		if !isSettled && p.scattered <= left {
			return false
		}
		p.scattered -= cap(s.addresses) + leastCredit
		for i := 0; i < len(s.addresses) && !isSettled; i++ {
			p.symmetric.eachRegion(s.addresses[i], uint64(s.size), true, func(g *region, base uint64, start, end int32) {
				s.start, s.end = start, end
				g.aside = append(g.aside, s.entry)
				g.credit--
				m.sweepIfDue(g, span{owner: p.rank, address: base})
			})
		}
		return true
	})
}

// uncover comes before anything but a PE's own access looks at its regions.
func (m *Model) uncover(s span) {
	if p := m.pe(s.owner); !s.isPrivate && len(p.scatters) > 0 {
		m.placeScatters(p, 0)
	}
}
