// Package carrier moves bytes between PEs on different hosts.
//
// Two PEs first open a Session, a TCP connection on which each has proved to the other that it belongs to the job.
// A Carrier then turns that into a Link, which carries bytes as they are. A Channel sends sealed frames over the Link.
package carrier

// A Link is a reliable, ordered stream of bytes to one peer. No method blocks,
// and calls on one Link do not overlap. Any error is final; io.EOF says that
// the peer has closed its end.
type Link interface {
	// Send takes a copy of b, which may be empty, and passes on as much as it
	// can. It returns how many bytes are left waiting for a later Send.
	// What is sent to a peer that has closed is dropped: Receive tells of the
	// end, after the last bytes that the peer sent.
	Send(b []byte) (backlog int, err error)
	// Receive fills b with bytes that Ready has told of. The caller goes on until it
	// returns zero, which it does soon however fast the peer sends.
	Receive(b []byte) (int, error)
	// Delivered reports whether all that was sent would survive this process's exit,
	// or the peer has gone. It may need the peer to call its Carrier.
	Delivered() bool
	// Check returns an error if the peer's host has stopped answering. A peer
	// that is only busy or stopped does not count. It is called every second.
	Check() error
	// OneSided returns nil unless the link can also reach into the peer's memory.
	OneSided() OneSided
	Close()
}

// A Carrier makes Links and tells which need attention. It is safe for concurrent use.
type Carrier interface {
	// Open is called on both ends of a session, and may block to talk over it.
	// If it fails, the session is closed.
	Open(s *Session) (Link, error)
	// Ready appends the peers whose Links may have something to Receive, as far as there is room. It also reports whether
	// the carrier itself has moved anything. If the caller is spinning, it may leave a peer for one of the next few calls.
	Ready(peers []int32, isSpinning bool) (ready []int32, moved bool)
	// Arm returns a descriptor that is readable whenever Ready has work, and perhaps after that until the next Arm.
	Arm() (fd int)
	Close()
}

// OneSided is the RDMA of a Link. Its transfers are neither sealed, nor in any order with each other or with the Link's bytes.
// It and its Windows are safe for concurrent use.
type OneSided interface {
	// Expose returns a key to memory, for any peer of the same Carrier. The memory must keep
	// its pages until withdraw is called. The key is nil if the Carrier cannot afford it now.
	Expose(memory []byte) (key []byte, withdraw func())
	// Import returns the Window for a key of the peer's, or nil if that is of no use.
	Import(key []byte) Window
	// Transfers returns how many have been started, and how many have finished with all before them. One that fails never finishes.
	Transfers() (started, finished uint64)
}

// A Window is memory that the peer has exposed. Its Put and Get start transfers of as many bytes as they can, and return
// how many that is. Those must be on no stack, and are in use until the transfers finish. A put is then in the peer's memory.
type Window interface {
	Put(offset int, src []byte) int
	Get(offset int, dst []byte) int
	Close()
}
