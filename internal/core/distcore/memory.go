package distcore

import (
	"math"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core"
)

// ownContext keeps the engine's operations apart from the program's.
const ownContext core.ContextID = math.MaxUint32 - 1

// A Memory is a symmetric block that no tool sees. A slice of Own stands for the same bytes of any PE.
type Memory struct {
	Own   []byte
	block *core.Block
}

// Alloc returns zeroed memory that starts on a cache line. It is collective.
func (pe *PE) Alloc(call string, size int) (Memory, error) {
	b, err := pe.core().Alloc(call, &core.Request{Size: size, Align: 128, Zero: true, Lazy: true})
	if err != nil {
		return Memory{}, err
	}
	return Memory{b.In(b.PE.LocalRank(pe.Rank())), b}, nil
}

func (m *Memory) on(rank int, own []byte) core.Target {
	return core.Target{At: m.block.Ref(), Rank: rank, Context: ownContext}.Plus(int(mem.Address(own) - mem.Address(m.Own)))
}

func adding(n uint64) core.Atomic { return core.Atomic{Op: core.AtomicAdd, Width: 8, Operand: n} }

// Add adds to a PE's word, and rings its doorbell.
func (m *Memory) Add(call string, rank int, word *atomic.Uint64, n uint64) {
	m.block.PE.Unobserved().Atomic(call, m.on(rank, mem.BytesOf(word)), adding(n), nil, core.Blocking)
}

// Mark sets bits in a PE's word after all earlier writes to that PE, and rings its doorbell.
func (m *Memory) Mark(call string, rank int, word *atomic.Uint64, bits uint64) {
	t := m.block.PE.Unobserved()
	t.Fence(call, ownContext)
	t.Atomic(call, m.on(rank, mem.BytesOf(word)), core.Atomic{Op: core.AtomicOr, Width: 8, Operand: bits}, nil, core.Blocking)
}

// Write copies src to a PE's dst, and then adds its length to a word there, as Add does.
func (m *Memory) Write(call string, rank int, dst, src []byte, written *atomic.Uint64) {
	t := m.block.PE.Unobserved()
	t.Fence(call, ownContext) // or this signal might vouch for an earlier put that is still on its way
	t.PutSignal(call, m.on(rank, dst), src, core.Blocking, core.Signal{At: m.on(rank, mem.BytesOf(written)).At, Update: adding(uint64(len(src)))})
}

// Hurry sends the adds and writes that a transport is holding back.
func (m *Memory) Hurry(call string) {
	if pe := m.block.PE; pe.Chaos() != nil {
		m.Quiet(call)
	} else if pe.Network() != nil {
		pe.Network().Poll(false)
	}
}

// Quiet completes them.
func (m *Memory) Quiet(call string) { m.block.PE.Unobserved().Quiet(call, ownContext) }
