// Package network is the transport between hosts.
//
// Operations travel as records, gathered in batches, on one ordered link from a PE to each
// host that it talks to. The PE at the other end checks each record and applies it
// with the same instructions as the target's neighbours use, so atomics stay atomic.
// In the clear, on a fabric, gets and large puts bypass that PE: see transfer.go.
//
// A receiver never waits: it takes whatever comes, and the replies that it owes
// are bounded by the asker. Senders wait for room, and receive meanwhile. So
// two PEs that flood each other cannot deadlock.
package network

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
	"github.com/farside/farside/internal/transport/carrier"
)

// A Contact is how to reach one PE.
type Contact struct {
	Host      string
	Key       carrier.Fingerprint
	Mismatch  error            // why its settings allow no link, or nil
	Addresses []netip.AddrPort // best first
	Equals    int              // how many of them are as good as the first
}

// A Config is what a PE needs to join the network.
type Config struct {
	Identity *carrier.Identity
	Listener *carrier.Listener
	Carrier  carrier.Carrier
	// InClear turns encryption off, after the handshake.
	InClear bool
	// Lookup returns a PE's contact, or false if it has none yet.
	Lookup func(rank int) (Contact, bool)
	// Supervised says that Farside's launcher tells of deaths and endings. Otherwise such news travels over the links.
	Supervised bool
	// OnNodes says that each host has a job.Job of its own even so. Virtual hosts share one.
	OnNodes bool
	// Explain answers Inquire. It must not block.
	Explain func() []byte
	// SpareP says that GOMAXPROCS was raised for the progress thread.
	SpareP bool
}

// A Network is one PE's end of the network. It implements core.Network.
type Network struct {
	Config
	pe    *core.PE
	job   *job.Job
	local core.Transport
	peers []atomic.Pointer[peer] // by rank; nil until first used

	lists     carrier.Mutex // comes after any peer's lock
	known     []*peer
	unsent    []*peer // those with bytes that no link has taken
	unquiet   []*peer // those with operations that may be incomplete
	anyUnsent atomic.Bool

	routes
	mail
	keys
	pacer
	attendance
	progress

	dialing context.Context
	stop    context.CancelFunc
}

// New joins a PE to the network. No connection is made until one is needed.
func New(pe *core.PE, config Config) (*Network, error) {
	n := &Network{Config: config, pe: pe, job: pe.Job(), local: pe.Transport(), peers: make([]atomic.Pointer[peer], pe.Size())}
	n.dialing, n.stop = context.WithCancel(context.Background())
	n.layOut(pe)
	if n.InClear {
		pe.Heap().ExpectKeys()
	}
	if err := cmp.Or(n.openInboxes(), n.startProgress()); err != nil {
		return nil, err
	}
	wait.Go(func() { n.Listener.Serve(n.Identity, n.mostCallers(), n.trusts, n.admit) })
	return n, nil
}

// Halt stops the progress thread, for a process whose libraries are about to be torn down.
func (n *Network) Halt() {
	n.stop()
	n.armed.Store(false)
	n.setTimer()
	<-n.stopped
}

// Close leaves the network, for a PE that is not a whole process.
func (n *Network) Close() {
	n.Halt()
	n.Listener.Close()
	n.closeProgress()
	for _, p := range n.knownPeers() {
		p.mu.Lock()
		p.disconnect()
		p.mu.Unlock()
	}
	n.Carrier.Close()
}

func (n *Network) sharesJob() bool { return n.Supervised && !n.OnNodes }

func (n *Network) knownPeers() []*peer {
	n.lists.Lock()
	defer n.lists.Unlock()
	return n.known // only ever appended to
}

// Announce implements core.Network. After Finalized, the PE may exit.
func (n *Network) Announce(state job.State) {
	if !n.sharesJob() {
		n.tellAll(codeState, uint64(state))
	}
	if state == job.Finalized {
		n.drain(drainPatience)
	}
}

// SpreadEnding tells the connected PEs that the job is over. They tell theirs.
func (n *Network) SpreadEnding(e job.Ending) {
	n.tellAll(codeEnding, encodeEnding(e))
	n.drain(endingPatience)
}

// An ending's number has, from the top, its status, whether it is on purpose, and 20 bits of its rank.
const endingRankBits = 20

func encodeEnding(e job.Ending) uint64 {
	number := uint64(uint32(e.Status))<<(endingRankBits+1) | uint64(e.Rank)&(1<<endingRankBits-1)
	if e.OnPurpose {
		number |= 1 << endingRankBits
	}
	return number
}

func decodeEnding(number uint64) job.Ending {
	return job.Ending{Rank: int(number & (1<<endingRankBits - 1)), OnPurpose: number>>endingRankBits&1 != 0, Status: int(int32(number >> (endingRankBits + 1)))}
}

func (n *Network) tellAll(code byte, number uint64) {
	for _, p := range n.knownPeers() {
		p.mu.Lock()
		p.tell(code, number)
		p.mu.Unlock()
	}
}

const (
	// A link that is slower than drainPatience has been reported as cut.
	drainPatience  = time.Minute
	endingPatience = 300 * time.Millisecond
)

// drain waits until the peers' hosts have all that was sent. A process that
// exits with unread bytes resets its connections, and the rest would be lost.
func (n *Network) drain(patience time.Duration) {
	deadline := time.Now().Add(patience)
	for _, p := range n.knownPeers() {
		for !p.delivered() && time.Now().Before(deadline) {
			if _, ended := n.job.Ending(); ended && time.Until(deadline) > endingPatience {
				return
			}
			n.Poll(false)
			time.Sleep(50 * time.Microsecond)
		}
	}
}

// fail ends the job, for a cause that no call of this PE is to blame for.
func (n *Network) fail(format string, args ...any) { n.end(fmt.Sprintf(format, args...), false) }

// newsOfDeath is how long the launcher gets to tell of a death on another node. A broken link looks the same from here.
const newsOfDeath = 3 * time.Second

// failLink ends the job for want of a link, unless the launcher knows that the peer has died.
func (n *Network) failLink(rank int, format string, args ...any) {
	cause := fmt.Sprintf(format, args...)
	if !n.OnNodes {
		n.end(cause, true)
		return
	}
	time.AfterFunc(newsOfDeath, func() {
		if !n.job.IsDead(rank) {
			n.end(cause, true)
		}
	})
}

func (n *Network) end(cause string, isMishap bool) {
	if n.dialing.Err() == nil {
		message := fmt.Sprintf("shmem: PE %d: %s", n.pe.Rank(), cause)
		n.job.End(job.Ending{Rank: n.pe.Rank(), Status: 1, Message: message, IsMishap: isMishap})
	}
}

// describe names a PE and its host.
func (n *Network) describe(rank int) string {
	if contact, ok := n.Lookup(rank); ok {
		return fmt.Sprintf("PE %d on %s", rank, contact.Host)
	}
	return fmt.Sprint("PE ", rank)
}
