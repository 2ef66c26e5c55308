package network

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/farside/farside/internal/base/atom"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/transport/carrier"
)

const (
	// A batch is sent when it is this full, if nothing asks for it sooner.
	batchSize = 48 << 10
	// A sender waits while this much is held for one peer, or awaited from it.
	maxBacklog = 256 << 10
	maxAwaited = 1 << 20
	// replyCost is counted for each reply besides its data, which bounds their number too.
	replyCost = 32
)

// A buffer holds one frame. They are pooled, so an idle peer holds none.
type buffer struct {
	bytes []byte
}

// This fails to compile unless a frame has room for a full batch, a full outbox and one more record.
var _ [carrier.MaxPayload - (batchSize + outbox.Full + maxRecord + 1<<10)]struct{}

var buffers = sync.Pool{New: func() any { return &buffer{bytes: make([]byte, carrier.HeaderSize, carrier.MaxFrame)} }}

func newBuffer() *buffer { return buffers.Get().(*buffer) }

func (b *buffer) release() {
	b.bytes = b.bytes[:carrier.HeaderSize]
	buffers.Put(b)
}

type linkState uint8

const (
	unlinked linkState = iota
	dialing
	opening
	linked
	closed
)

// A peer is this PE's side of its traffic with a PE of another host: its gateway there, or a PE whose gateway it is, or both.
type peer struct {
	n    *Network
	rank int

	answered  atomic.Uint64                    // how many replies have come
	announced atomic.Uint32                    // the job.State that it last told this PE of
	hasLink   atomic.Bool                      // or has had one
	rdma      atomic.Pointer[carrier.OneSided] // nil unless the link is open, and has that
	lastPut   atomic.Uint64                    // how many transfers had started after the last put among them

	mu      carrier.Mutex // guards the rest, and every call on link
	state   linkState
	link    carrier.Link
	channel *carrier.Channel

	outbox       *outbox.Outbox // what it holds comes after the batch
	outboxIsOpen bool
	batch        *buffer
	backlog      int // bytes that the link holds
	// The batch has replies, and the data of the last lies from replyStart to replyEnd.
	owesReplies          bool
	replyStart, replyEnd int

	asked       uint64           // how many replies have been asked for
	awaited     []outbox.Landing // where those still to come go, oldest first from oldest
	oldest      int
	awaitedSize int
	ignored     [1]byte // takes a reply that only confirms
	// What has been sent since the last request, whose reply will confirm it.
	unconfirmedWrites, unconfirmedMessages bool

	inUnsent, inUnquiet bool

	part    heap.Part // where the last record went
	touched []uint64  // a bit for each local rank that records have reached
}

func (n *Network) peer(rank int) *peer {
	if p := n.peers[rank].Load(); p != nil {
		return p
	}
	n.lists.Lock()
	defer n.lists.Unlock()
	if n.peers[rank].Load() == nil {
		p := &peer{n: n, rank: rank, touched: make([]uint64, len(n.hosts[n.ownHost])/64+1)}
		n.known = append(n.known, p)
		n.peers[rank].Store(p)
	}
	return n.peers[rank].Load()
}

func (p *peer) oneSided() carrier.OneSided {
	if link := p.rdma.Load(); link != nil {
		return *link
	}
	return nil
}

// The methods below need the peer's lock, unless they take it.

// room returns the batch, to which the caller may append a record.
func (p *peer) room() *[]byte {
	if p.batch == nil {
		p.batch = newBuffer()
	}
	return &p.batch.bytes
}

// tell sends a record that is only a header.
func (p *peer) tell(code byte, number uint64) {
	b := p.room()
	*b = outbox.AppendHeader(*b, code, number)
	p.flush()
}

// expect follows a request, whose reply will fill dst. It returns the value that answered then reaches.
func (p *peer) expect(dst []byte) uint64 {
	p.awaited = append(p.awaited, outbox.LandingAt(dst))
	p.awaitedSize += len(dst) + replyCost
	p.unconfirmedWrites, p.unconfirmedMessages = false, false
	p.asked++
	return p.asked
}

func (p *peer) askStatus(localRank int, state []byte) uint64 {
	b := p.room()
	*b = outbox.AppendHeader(*b, codeStatus, uint64(localRank))
	return p.expect(state)
}

// gather keeps the batch for more records, which bindings may add through the outbox.
func (p *peer) gather() {
	p.flushIfFull()
	p.sendSoon()
	if p.isTransferring() { // another goroutine's, whose next record must wait for that
		return
	}
	if p.outbox == nil {
		p.outbox = p.n.table.NewOutbox(int(p.n.table.Routes[p.rank].Host))
	}
	p.outboxIsOpen = true
	p.outbox.Open()
}

// tryEmptyOutbox moves what bindings have posted to the batch, unless one is just posting.
func (p *peer) tryEmptyOutbox() bool {
	if !p.outboxIsOpen {
		return true
	}
	b := p.room()
	size, count := len(*b), len(p.awaited)
	if !p.outbox.TryClose(b, &p.awaited) {
		return false
	}
	for _, landing := range p.awaited[count:] {
		p.awaitedSize += len(landing.Bytes()) + replyCost
	}
	p.asked += uint64(len(p.awaited) - count)
	p.outboxIsOpen, p.unconfirmedWrites = false, p.unconfirmedWrites || len(*b) > size
	p.flushIfFull()
	return true
}

func (p *peer) emptyOutbox() {
	for !p.tryEmptyOutbox() {
		runtime.Gosched()
		sys.Yield()
	}
}

func (p *peer) flushIfFull() {
	if p.batch != nil && len(p.batch.bytes) >= batchSize {
		p.flush()
	}
}

func (p *peer) hasRoom() bool {
	return p.backlog < maxBacklog && p.awaitedSize < maxAwaited && (p.batch == nil || len(p.batch.bytes) < batchSize)
}

// flush sends the batch, or as much as the link takes.
func (p *peer) flush() {
	if p.state == closed {
		p.dropBatch()
	}
	if p.state != linked {
		p.connect() // which flushes in the end
		return
	}
	var frame []byte
	if p.batch != nil {
		frame = p.batch.bytes
	}
	if len(frame) <= carrier.HeaderSize && p.backlog == 0 {
		p.dropBatch()
		return
	}
	if p.owesReplies {
		atom.FullFence() // a reply vouches for every record before its request
	}
	var err error
	p.backlog, err = p.channel.Send(frame)
	p.dropBatch()
	if err != nil {
		// The peer's last words may still be unread. The link sends nothing more, and Receive or Check gives the error too.
		p.backlog = 0
	} else if p.backlog > 0 {
		p.sendSoon()
	}
}

func (p *peer) dropBatch() {
	if p.batch != nil {
		p.batch.release()
		p.batch, p.owesReplies = nil, false
	}
}

// sendSoon has the next poll flush, or the progress thread if none comes.
func (p *peer) sendSoon() {
	if p.inUnsent {
		return
	}
	p.inUnsent = true
	p.n.lists.Lock()
	p.n.unsent = append(p.n.unsent, p)
	p.n.anyUnsent.Store(true)
	p.n.lists.Unlock()
	p.n.setTimer()
}

func (p *peer) delivered() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state != linked || p.batch == nil && p.link.Delivered()
}

func (p *peer) disconnect() {
	if p.state == linked {
		p.link.Close()
	}
	p.dropBatch()
	p.state, p.backlog = closed, 0
}

// lastState returns how far the peer is known to have come. What a link has told
// stays out of the host's records, where a slower PE would overwrite it with older news.
func (p *peer) lastState() job.State {
	if p.n.sharesJob() {
		return p.n.job.State(p.rank)
	}
	return job.State(p.announced.Load())
}

// lose handles the end of the link.
func (p *peer) lose(err error) {
	n := p.n
	p.disconnect()
	switch exited := errors.Is(err, io.EOF) || strings.Contains(err.Error(), "connection reset"); {
	case p.lastState() == job.Finalized || exited && n.sharesJob():
	case exited && !n.Supervised:
		n.fail("%s died, or exited without finalizing", n.describe(p.rank))
	default:
		n.failLink(p.rank, "lost the link to %s: %v", n.describe(p.rank), err)
	}
	if !n.Supervised || n.OnNodes && p.lastState() == job.Finalized { // the launcher tells of all other exits
		n.job.PEInfo(p.rank).SetState(p.lastState())
		n.job.MarkExited(p.rank)
	}
}
