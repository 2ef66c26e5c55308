// Package record is what the PEs of a checked job tell the checker. It travels in the tracks of package trace.
//
// A thread's records come in segments. The last of each has a ticket from one counter of the job's, which
// is taken before an operation that publishes, and after one that observes. So replaying
// the segments by their tickets may assume too much order, but never too little.
package record

import "reflect"

// A Record has the size of a trace.Event. C shares its layout.
type Record struct {
	// Address is a heap.Ref, or with Private an address of the PE's own. For some kinds it is only a name.
	Address, Size uint64
	Ticket        uint32 // or with Gathered the size of each access, if that is not the whole
	Site          uint32 // as the thread has defined it
	Context       uint16
	// Target is the PE that has the memory. With Local that is the thread's own, and Target is the call's other end.
	Target uint16
	Kind   Kind
	Type   uint8 // of an atomic, with SharedDomain. Zero goes with any other.
	Flags  Flags
	Signal uint8 // of a put with a signal, and of that signal: its SignalOf
}

// A Kind says what a record stands for.
type Kind uint8

// The kinds. Those up to Collected are accesses.
const (
	Load         Kind = iota + 1 // by the program
	Store                        // likewise
	VolatileLoad                 // likewise; it observes as the segment starts
	Poll                         // the same for an atomic load, or a test that failed
	AtomicStore                  // by the program
	Read                         // by a call: a get's source, or a buffer
	Write                        // by a call: a buffer
	Put
	Update     // an atomic that writes
	AtomicLoad // one that does not
	Collected  // a Write of all that the members have brought to the meeting that Size names

	Observe // a wait, a test or an atomic has seen the bytes
	Strides // the next access is Size blocks, Address bytes apart, which is signed
	Fence
	Quiet
	QuietOn // the Target only
	Arrive  // at the meeting of the team that Address names, with Size bytes for a collect. With Private, the PE's threads meet.
	Leave
	Release // the lock, or other object, at Address
	Acquire
	Alloc
	Free // the PE's own copy, or private memory
	// OneThread says that the PE's threads may synchronise unseen. From then on they count as one.
	OneThread
	// CallsOnly is OneThread for a PE whose own loads and stores are not recorded.
	CallsOnly
	Benign // the program has declared races on these bytes harmless: on every PE's copy, unless they are Private
	Tick   // only ends a segment
	// Sheet says which bytes the next access has: a bit for each 1<<Signal from Address on, in Size words. Those follow, four in a record.
	Sheet
	// Scatter says that the next load or store was made at each of Size addresses, in the PE's own symmetric memory. Those follow likewise.
	Scatter
	// Streams has a ticket, but ends no segment. Until the next ends, the thread may write these bytes without a record, and so raise flags.
	// With Later those writes are open. With Fetches it may observe the bytes without a record too, and with Silent it only does that.
	// A thread that streams must say so of all bytes that it has observed, or will observe, since its last segment.
	Streams

	// The checker's model never gets these.
	Callers // Address and Size are the next two return addresses that lead to a site, innermost first
	Define  // Site is now the place that those lead to: the call whose trace.Name is Ticket, or else an access of the program's
	Globals // so many bytes from Address on are globals, and the next record's Address is where the program has them
	Reach   // a gathered call has taken blocks of Ticket bytes in globals, from Address to one that is Size further, which is signed
	Fiber   // from this segment on, the records are those of the fiber that Address numbers, or with zero of the thread itself
)

// KindNames has the kinds in order, from Load on, as C spells them.
var KindNames = []string{
	"LOAD", "STORE", "VOLATILE_LOAD", "POLL", "ATOMIC_STORE", "READ", "WRITE", "PUT", "UPDATE", "ATOMIC_LOAD", "COLLECTED", "OBSERVE", "STRIDES",
	"FENCE", "QUIET", "QUIET_ON", "ARRIVE", "LEAVE", "RELEASE", "ACQUIRE", "ALLOC", "FREE", "ONE_THREAD", "CALLS_ONLY", "BENIGN", "TICK",
	"SHEET", "SCATTER", "STREAMS", "CALLERS", "DEFINE", "GLOBALS", "REACH", "FIBER",
}

// Flags qualify a record.
type Flags uint8

// The flags.
const (
	Ticketed Flags = 1 << iota
	Private
	Local
	Later   // the call does not block; an Arrive completes the default context for those who leave
	Fetches // an atomic has a result
	Silent  // an Arrive passes nothing on, as with a broadcast's receivers; a Free only forgets; a gathered access is complete
	Ignored // the program has asked for no report of this access, which still orders others
	// Gathered accesses open a segment, in no order. They were made since the one before, and one record may stand for many.
	Gathered
)

const (
	// SharedDomain marks the type of an atomic on a context of the shared team, or of one split from that.
	SharedDomain = 0x80
	// NoFlags is the type of a Streams whose writes are each larger than a word.
	NoFlags = 0x7f
	// Contexts is how many contexts are told apart. Further ones share numbers, which only adds order.
	Contexts = 1 << 10
	// AllContexts stands for each of them, in a fence or a quiet.
	AllContexts = 0xffff
	// Signals is the same for the signals from one PE to another.
	Signals = 8
	// Sites is how many sites a thread has defined at a time.
	Sites = 1 << 10
	// PathLength is the most return addresses that a site has.
	PathLength = 8
	// RegionSize is the most bytes that a sheet covers.
	RegionSize = 128 << 10
	// LongestSegment is about the most records in a segment, which the checker holds until its ticket is due.
	LongestSegment = 1 << 12
)

// These say which accesses a PE gathers, in any language.
const (
	// SmallCallBytes is the size of the largest put or get that is.
	SmallCallBytes = 4096
	// CallsBeforeGathering is how many of a site's first calls have records of their own, so that they are checked for overruns, and survive a crash.
	CallsBeforeGathering = 4
	// AccessesBeforeStream is the same for the first in each era whose order matters. Only long streams of those are gathered.
	AccessesBeforeStream = 32
	// AccessesInStreak takes its place once a site has streamed in Streak eras in a row. One in every Streak still has them all, and may end the streak.
	AccessesInStreak, Streak = 2, 32
	// JudgedRepeats is how often a stream starts anew when it writes the same bytes again, which may be a race, or a buffer that is reused too soon.
	JudgedRepeats = 16
	// JumpsBeforeSheet is how often a range starts anew in an era.
	JumpsBeforeSheet = 6
)

// Java starts a line with GuessedLine if it has not looked it up for that very call. It looks up all if its LinesProperty is "all".
const GuessedLine, LinesProperty = "perhaps ", "shmem.lines"

// SignalOf returns the Signal of a put whose signal is at the given address.
func SignalOf(address uint64) uint8 { return uint8(1 + address/8%Signals) }

// SharedTypes returns the structures that C uses too.
func SharedTypes() []reflect.Type { return []reflect.Type{reflect.TypeFor[Record]()} }
