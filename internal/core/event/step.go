package event

// A Step is something that happens within a call. Its kind says which of the other fields are set.
type Step struct {
	Kind StepKind
	Call string
	Name uint64
	Size int
}

// A StepKind is a kind of Step.
type StepKind uint8

// These come in a Go program.
const (
	Arrives        StepKind = iota // at a collective of the group Name
	ArrivesToTake                  // the same, in a member from which the others learn nothing
	ArrivesToQuiet                 // the same as Arrives, at a barrier that completes the default context only for those who have left it
	Leaves                         // that collective
	Completed                      // a quiet of the context Name that is part of another call
	Releases                       // all that came before happens before what follows the next Acquires of that Name, on any PE
	Acquires
	Allocated // Call has made a block of Size bytes, whose heap.Ref is Name
	Freed
	Finalized // after which the process may exit

	// These come in any language.

	Gives // a collective has Size bytes for the PE whose rank is Name
	Moved // it took Size nanoseconds, besides waiting for the members to arrive
)

// An Access is a call's use of the PE's own memory, in a Go program.
type Access struct {
	Kind AccessKind
	Call string
	// With a Count, the call uses only so many blocks of Size bytes, Stride apart.
	Count, Size, Stride int
	// Until, unless it is zero, says that the use lasts until a Completed step of that Name.
	Until uint32
}

// An AccessKind is a kind of Access.
type AccessKind uint8

// The kinds of access.
const (
	Reads   AccessKind = iota // a collective's source
	Writes                    // its destination
	Watches                   // what a wait or a test has looked at
	Polls                     // the same, for a test that has failed
)
