package core

import (
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/wait"
)

// A Chaos is a transport that takes every liberty that the standard gives it.
type Chaos interface {
	Transport
	wait.Mover
	// DrawForFrame says how long one of package dist's frames is to be held back, and gives a number by which to shuffle it.
	DrawForFrame() (delay time.Duration, random uint64)
}

// Disorder sends every operation through c, and has undefined memory poisoned. It comes between Connect and Init.
func (pe *PE) Disorder(c Chaos) {
	pe.chaos = c
	pe.Interpose(c)
	pe.self.Waiter.AddChaos(c)
}

// Chaos returns nil unless the PE is under chaos.
func (pe *PE) Chaos() Chaos { return pe.chaos }

const (
	poisonByte = 0xa5
	// Programs ask for far more than they touch, so only this much of each end of a range is poisoned.
	poisonReach = 16 << 20
)

// toPoison returns a block's own bytes from an offset on, or nothing without chaos. The heap must still have its extent.
func (b *Block) toPoison(from int) []byte {
	if b.PE.chaos == nil {
		return nil
	}
	return b.arena.All[b.Own+b.extent.Offset:][from:b.extent.Bytes]
}

// poison marks bytes as undefined.
func poison(undefined []byte) {
	if len(undefined) > 0 {
		poisonEnds(undefined)
	}
}

func poisonEnds(undefined []byte) {
	start := undefined[:min(len(undefined), poisonReach)]
	start[0] = poisonByte
	for done := 1; done < len(start); done *= 2 {
		copy(start[done:], start[:done])
	}
	mem.Copy(undefined[max(len(start), len(undefined)-poisonReach):], start)
}
