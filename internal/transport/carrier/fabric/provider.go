package fabric

import "github.com/farside/farside/internal/base/env"

// A Provider is a library that reaches a fabric. Calls on it, and on all that it returns, never overlap and never block.
// It delivers each message once and whole, but in any order.
type Provider interface {
	Traits() Traits
	// Address returns what a peer needs to Connect.
	Address() []byte
	Connect(address []byte) (Endpoint, error)
	// Poll advances the library, up to so many times while nothing happens, and reports whether anything did.
	// It returns the messages that have come from all peers. They are lent until the next Poll.
	Poll(turns int) (messages [][]byte, moved bool)
	// Arm follows a Poll in which nothing happened. It reports false if there is work again, which Traits.FD would not show.
	Arm() bool
	// Register opens memory to peers' transfers, or else to this end's.
	Register(memory []byte, forPeers bool) (Region, error)
	// Err returns why a message was lost, if one was, and no Endpoint can be blamed.
	Err() error
	// Close follows that of all else. If isConnecting, some Endpoint was left open, as its first message never got through.
	Close(isConnecting bool)
}

// Options are for starting a Provider.
type Options struct {
	// OneSided asks for transfers. Without it, the Provider opens none of the program's memory to the fabric.
	OneSided bool
	// Interface, unless empty, is the only one on which the library's own TCP transport should listen.
	Interface string
	// Ports, if set, are the only ones on which that should listen.
	Ports env.Ports
}

// Traits are what the carrier must know of a Provider.
type Traits struct {
	// Name is for messages, such as UCX. Both ends of a link must have the same.
	Name string
	// FD turns readable when Poll has work. It is -1 if the library has no such descriptor.
	FD int
	// MissesWork says that FD does not show all work, so that a PE must also look unasked.
	MissesWork bool
	// MaxBody is the most that a message should hold after its head of HeadSize bytes.
	MaxBody int
	// OneSided says that the Provider has transfers. Otherwise Register is never called.
	OneSided bool
	// Pins says that a Region's pages are locked in memory, and that both ends of a transfer must lie in Regions.
	Pins bool
}

// MaxTransfers is how many transfers an Endpoint may have under way.
const MaxTransfers = 8

// An Endpoint sends to one peer. It keeps what the library cannot take yet, and Poll passes that on.
type Endpoint interface {
	// Send copies head and body into one message.
	Send(head *[HeadSize]byte, body []byte)
	// Pending returns how many messages the library has not finished sending.
	Pending() int
	// Import makes a key of the peer's usable.
	Import(key []byte) (Key, error)
	// Start begins a transfer.
	Start(t Transfer)
	// Unfinished has a bit for the Slot of each transfer that has not succeeded. A put has once its bytes are in the peer's memory.
	Unfinished() uint
	// Err returns why a message or a transfer failed, if one did.
	Err() error
	Close()
}

// A Region is registered memory.
type Region interface {
	// Key returns what a peer needs to reach it, its address included.
	Key() []byte
	Close()
}

// A Key stands for a peer's Region.
type Key interface{ Close() }

// A Transfer is a put or a get.
type Transfer struct {
	IsPut bool
	// Slot is below MaxTransfers, and no unfinished transfer has it.
	Slot int
	// Local stays where it is until the transfer has finished. It lies within Region, which is nil unless the Provider Pins.
	Local  []byte
	Region Region
	// Key and Offset name the peer's memory.
	Key    Key
	Offset int
}
