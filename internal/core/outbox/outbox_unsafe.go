// Package outbox lets a binding write small operations for other hosts by itself, as the records that a link carries.
//
// There is one Outbox for each other host. The network opens it while a stream of operations is being
// gathered, and empties and closes it before any other. A binding that finds it closed, busy or full calls the transport.
package outbox

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
)

const (
	// Largest is the most data that a put or a get in an Outbox may have.
	Largest = 512
	// Full is the size from which an Outbox takes no further record.
	Full = 16 << 10
	// BiasFrom is the size from which an Outbox is worth biasing.
	BiasFrom    = 256
	maxLandings = 1 << 10
)

// A Landing is where the reply to a request goes.
type Landing struct {
	start  unsafe.Pointer
	length int
}

// LandingAt returns the Landing for b, which is on no stack.
func LandingAt(b []byte) Landing { return Landing{unsafe.Pointer(unsafe.SliceData(b)), len(b)} }

// Bytes returns the memory that the reply fills.
func (l Landing) Bytes() []byte { return unsafe.Slice((*byte)(l.start), l.length) }

// An Outbox holds records, and a Landing for each that has a reply. All zero is closed. C shares its layout.
//
// To take the lock costs as much as the rest of a put. So the first thread that fills an outbox becomes its owner for good. While the outbox
// is biased, the owner only sets busy, with a plain store, and nobody else posts. Whoever ends that has the kernel order that store.
type Outbox struct {
	lock     atomic.Uint32 // guards the rest, but for a biased outbox's owner; nobody blocks while holding it
	busy     atomic.Uint32 // written by the owner alone
	biased   atomic.Uint32
	mayBias  uint32
	owner    atomic.Uint64
	shared   uint32 // another thread has found it biased, so it never is again
	limit    uint32 // Full while it is open, and otherwise zero
	used     uint32
	expected uint32 // how many landings there are
	landings [maxLandings]Landing
	records  [Full + HeaderSize + LengthSize + Largest + 6]byte
}

// Open lets bindings use an empty outbox. If one is just finding it closed, it stays so.
func (b *Outbox) Open() {
	if b.lock.Swap(1) == 0 {
		b.limit = Full
		release(&b.lock)
	}
}

func release(word *atomic.Uint32) { atom.StoreRelease32(word, 0) }

// TryClose closes the outbox, and appends what it held to the two lists. It reports false if a binding is using it.
func (b *Outbox) TryClose(records *[]byte, landings *[]Landing) bool {
	if b.lock.Swap(1) != 0 {
		return false
	}
	defer release(&b.lock)
	b.limit = 0
	if b.biased.Load() != 0 {
		b.biased.Store(0)
		sys.FenceAllThreads() // the owner now sees that, or else its busy is seen here
	}
	if b.busy.Load() != 0 {
		return false
	}
	*records, *landings = append(*records, b.records[:b.used]...), append(*landings, b.landings[:b.expected]...)
	clear(b.landings[:b.expected])
	if b.shared != 0 {
		b.mayBias = 0
	} else if b.used >= BiasFrom && !race.Enabled && sys.CanFenceAllThreads() {
		b.mayBias = 1
	}
	b.used, b.expected = 0, 0
	return true
}

// A HostRoute says where a PE is. C shares its layout.
type HostRoute struct{ Host, LocalRank uint16 }

// A Table has the routes to all PEs, and the outboxes for all hosts. C may keep pointers to its parts.
type Table struct {
	Routes   []HostRoute
	Outboxes []atomic.Pointer[Outbox] // nil until first needed, and for the caller's own host
	// Unquiet counts the links on which an operation may be incomplete, or whose outbox is open.
	Unquiet atomic.Uint32

	pins runtime.Pinner
}

// Share readies the table for C. It comes before any NewOutbox, and the table must then never become garbage.
func (t *Table) Share() {
	t.pins.Pin(t)
	t.pins.Pin(&t.Routes[0])
	t.pins.Pin(&t.Outboxes[0])
}

// NewOutbox gives a host its outbox.
func (t *Table) NewOutbox(host int) *Outbox {
	b := new(Outbox) // C finds it in Outboxes, which keeps it alive, and Go moves only stacks
	t.Outboxes[host].Store(b)
	return b
}

// take returns a PE's outbox if it has room, and the word to release after. It also returns the place of a heap.Ref whose arena has the given stride.
func (t *Table) take(rank int, ref uint64, stride int) (b *Outbox, held *atomic.Uint32, place uint64) {
	route, self := t.Routes[rank], callers.Running()
	if b, place = t.Outboxes[route.Host].Load(), ref+uint64(int(route.LocalRank)*stride); b == nil {
		return nil, nil, 0
	}
	if b.owner.Load() == self {
		atom.StoreRelease32(&b.busy, 1)
		if b.biased.Load() != 0 && b.hasRoom() {
			return b, &b.busy, place
		}
		release(&b.busy)
	}
	if b.lock.Swap(1) != 0 {
		return nil, nil, 0
	}
	if b.biased.Load() != 0 && b.owner.Load() != self {
		b.shared = 1
	} else if b.hasRoom() {
		if b.used >= BiasFrom && b.mayBias != 0 && (b.owner.Load() == self || b.owner.CompareAndSwap(0, self)) {
			b.biased.Store(1)
		}
		return b, &b.lock, place
	}
	release(&b.lock)
	return nil, nil, 0
}

func (b *Outbox) hasRoom() bool { return b.used < b.limit && b.expected < maxLandings }

func (b *Outbox) finish(held *atomic.Uint32, records []byte, result []byte) {
	b.used = uint32(len(records))
	if result != nil {
		b.landings[b.expected] = LandingAt(result)
		b.expected++
	}
	release(held)
}

// These report false, and do nothing, if the operation must go to the transport.

// Put posts a put.
func (t *Table) Put(rank int, ref uint64, stride int, src []byte) bool {
	if uint(len(src)-1) >= Largest {
		return false
	}
	b, held, place := t.take(rank, ref, stride)
	if b != nil {
		b.finish(held, AppendPut(b.records[:b.used], place, src), nil)
	}
	return b != nil
}

// Get posts a get that does not block.
func (t *Table) Get(rank int, ref uint64, stride int, dst []byte) bool {
	if uint(len(dst)-1) >= Largest {
		return false
	}
	b, held, place := t.take(rank, ref, stride)
	if b != nil {
		b.finish(held, AppendSized(b.records[:b.used], Get, place, len(dst)), dst)
	}
	return b != nil
}

// Atomic posts an atomic that does not block. Result is nil unless the code has Fetches.
func (t *Table) Atomic(rank int, ref uint64, stride int, code byte, operand, expected uint64, result []byte) bool {
	b, held, place := t.take(rank, ref, stride)
	if b != nil {
		b.finish(held, AppendAtomic(b.records[:b.used], code, place, operand, expected), result)
	}
	return b != nil
}
