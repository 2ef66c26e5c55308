package network

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/goruntime/borrow"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/transport/carrier"
)

// A stream names the messages that one far PE sends to this one, for one team.
type stream struct {
	team uint64
	from int
}

// mail holds the messages that have come. A gateway passes one that is for a neighbour on as a letter, in the control file.
type mail struct {
	// inboxes has the job.Offset of each PE's newest letter, or zero. Gateways add to it, and its owner takes all at once.
	inboxes []atomic.Uint64

	sorting carrier.Mutex // comes after any peer's lock
	unread  [][]unread    // by sender
	streams atomic.Uint32 // how many there are in all
}

// unread bytes of one team's stream. There is at least one, or else a receiver that waits for them.
type unread struct {
	team uint64
	carrier.Queue
	wanted   []byte // what is left of the receiver's buffer
	isWanted bool
}

// A letter starts a piece of the pool. The message's data follows.
type letter struct {
	older        job.Offset
	from, length int32
}

// inboxesName is apart from the names that the core uses.
const inboxesName = 0x81

// lettersToken stands for all letters before the race detector, which does not see the control file.
var lettersToken = new(uint64)

func (n *Network) openInboxes() error {
	size := n.pe.Size() * mem.SizeOf[atomic.Uint64]()
	offset, err := n.job.Named(job.Name{inboxesName}, size)
	if err != nil {
		return err
	}
	b, err := n.job.Bytes(offset, size)
	if err == nil {
		n.inboxes, n.unread = mem.View[atomic.Uint64](b, n.pe.Size()), make([][]unread, n.pe.Size())
	}
	return err
}

// deliver takes the data of a message for a PE of this host.
func (n *Network) deliver(from, to int, data []byte) error {
	if len(data) < teamSize {
		return errors.New("a message with no team")
	}
	if to == n.pe.Rank() {
		n.sorting.Lock()
		defer n.sorting.Unlock()
		n.keep(from, data)
		return nil
	}
	offset, piece, err := n.job.Take(mem.SizeOf[letter]() + len(data))
	if err != nil {
		return fmt.Errorf("a message for PE %d that cannot be kept: %w", to, err)
	}
	race.Release(lettersToken)
	l := mem.As[letter](piece)
	l.from, l.length = int32(from), int32(copy(piece[mem.SizeOf[letter]():], data))
	for ok := false; !ok; ok = n.inboxes[to].CompareAndSwap(uint64(l.older), uint64(offset)) { // publishes the letter; pairs with the swap in sortLetters
		l.older = job.Offset(n.inboxes[to].Load())
	}
	n.job.PEInfo(to).Ring()
	atom.StoreRelease32(&n.wasGiven, 1)
	return nil
}

func (m *mail) keep(from int, data []byte) {
	u := &m.unread[from][m.open(stream{binary.LittleEndian.Uint64(data), from})]
	data = data[teamSize:]
	direct := min(len(u.wanted), len(data))
	mem.Copy(u.wanted, data)
	u.wanted = u.wanted[direct:]
	u.Push(data[direct:])
}

// open returns the index of a stream among its sender's.
func (m *mail) open(s stream) int {
	if i := slices.IndexFunc(m.unread[s.from], func(u unread) bool { return u.team == s.team }); i >= 0 {
		return i
	}
	m.unread[s.from] = append(m.unread[s.from], unread{team: s.team})
	atom.StoreRelease32(&m.streams, m.streams.Load()+1) // a doorbell follows
	return len(m.unread[s.from]) - 1
}

// sortLetters moves this PE's letters to their streams.
func (n *Network) sortLetters() {
	type piece struct {
		offset job.Offset
		bytes  []byte
	}
	letters := make([]piece, 0, 16)
	// Another goroutine must not find both the inbox and the streams empty meanwhile.
	n.streams.Add(1)
	defer n.streams.Add(^uint32(0))
	for offset := job.Offset(n.inboxes[n.pe.Rank()].Swap(0)); offset != 0; {
		head, err := n.job.Bytes(offset, mem.SizeOf[letter]())
		if err != nil {
			n.fail("cannot read a message: %v", err)
			return
		}
		l := *mem.As[letter](head)
		whole, _ := n.job.Bytes(offset, len(head)+int(l.length)) // it is mapped now
		letters, offset = append(letters, piece{offset, whole}), l.older
	}
	race.Acquire(lettersToken)
	for _, l := range slices.Backward(letters) {
		n.keep(int(mem.As[letter](l.bytes).from), l.bytes[mem.SizeOf[letter]():])
		n.job.Return(l.offset, l.bytes)
	}
}

// From this size, a message goes straight to a receiver that waits for it.
const leastWanted = 4 << 10

// take fills the start of dst with unread bytes, and returns how many. The caller comes again with the rest, until it has all.
func (n *Network) take(s stream, dst []byte) (taken int) {
	mayKeep := len(dst) >= leastWanted && !borrow.IsOnStack(dst)
	if n.inboxes[n.pe.Rank()].Load() == 0 && n.streams.Load() == 0 && !mayKeep {
		return 0
	}
	n.sorting.Lock()
	defer n.sorting.Unlock()
	if n.inboxes[n.pe.Rank()].Load() != 0 {
		n.sortLetters()
	}
	i := n.open(s)
	u := &n.unread[s.from][i]
	if u.isWanted {
		taken = len(dst) - len(u.wanted)
	} else {
		taken = copy(dst, u.Bytes())
		u.Drop(taken)
	}
	u.wanted, u.isWanted = nil, (mayKeep || u.isWanted) && taken < len(dst)
	if u.isWanted {
		u.wanted = borrow.Keep(dst[taken:])
	} else if u.Len() == 0 {
		n.unread[s.from] = slices.Delete(n.unread[s.from], i, i+1)
		atom.StoreRelease32(&n.streams, n.streams.Load()-1)
	}
	return taken
}
