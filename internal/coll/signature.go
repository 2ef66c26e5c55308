package coll

import (
	"fmt"

	"github.com/farside/farside/internal/kernel"
)

// A Kind is a kind of collective call.
type Kind uint8

// The kinds of collective call.
const (
	Init Kind = iota + 1
	Finalize
	Barrier
	Sync
	Alloc
	Resize
	Free
	SplitStrided
	Split2D
	Destroy
	Broadcast
	Collect
	FixedCollect
	Gather
	AllToAll
	Exchange
	Reduce
	InclusiveScan
	ExclusiveScan
)

var kindNames = [...]string{
	Init: "Init", Finalize: "Finalize", Barrier: "Barrier", Sync: "Sync",
	Alloc: "Alloc", Resize: "Resize", Free: "Free",
	SplitStrided: "SplitStrided", Split2D: "Split2D", Destroy: "Destroy",
	Broadcast: "Broadcast", Collect: "Collect", FixedCollect: "FixedCollect", Gather: "Gather",
	AllToAll: "AllToAll", Exchange: "Exchange",
	Reduce: "Reduce", InclusiveScan: "InclusiveScan", ExclusiveScan: "ExclusiveScan",
}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(kindNames) {
		return "an unknown call"
	}
	return kindNames[k]
}

// A What packs the kind of a call, its element size and, for a reduction, its
// operation and type. A plain Kind converts to one.
type What uint64

const (
	opShift    = 8
	typeShift  = 16
	widthShift = 24
)

// Of returns the What for a call on elements of the given size.
func (k Kind) Of(width int) What { return What(k) | What(width)<<widthShift }

// Using adds a reduction's operation and type. Without it they are the user's own.
func (w What) Using(op kernel.Op, t kernel.Type) What {
	return w | What(op)<<opShift | What(t)<<typeShift
}

func (w What) kind() Kind { return Kind(w) }
func (w What) width() int { return int(w >> widthShift) }

func (w What) operation() string {
	switch op, t := kernel.Op(w>>opShift), kernel.Type(w>>typeShift); {
	case op == 0:
		return "a function"
	case t == 0: // a type that only the binding has
		return op.String()
	default:
		return fmt.Sprintf("%v of %v", op, t)
	}
}

// A Signature is what all members must agree on in a call.
type Signature struct {
	What What
	// Bytes is the size of each member's data or block; for a split, its size argument.
	Bytes int
	// Detail is a root, an alignment, a block or the start and stride of a split.
	Detail int
}

// SplitDetail packs the start and stride of a split.
func SplitDetail(start, stride int) int { return start<<32 | int(uint32(stride)) }

// contrast says how another PE's signature differs from s.
func (s Signature) contrast(other Signature, rank int) string {
	differ := func(what string, mine, theirs any) string {
		return fmt.Sprintf("%s differ: %v here, %v on PE %d", what, mine, theirs, rank)
	}
	switch kind := s.What.kind(); {
	case kind != other.What.kind():
		return differ("collective calls", kind, other.What.kind())
	case s.What.operation() != other.What.operation():
		return differ("operations", s.What.operation(), other.What.operation())
	case s.What != other.What:
		return differ("element sizes", fmt.Sprint(s.What.width(), " bytes"), other.What.width())
	case kind == SplitStrided:
		return differ("arguments", s.triplet(), other.triplet())
	case kind == Split2D:
		return differ("row lengths", s.Bytes, other.Bytes)
	case s.Bytes != other.Bytes && s.What.width() == 0:
		return differ("sizes", fmt.Sprint(s.Bytes, " bytes"), other.Bytes)
	case s.Bytes != other.Bytes:
		return differ("lengths", fmt.Sprint(s.Bytes/s.What.width(), " elements"), other.Bytes/s.What.width())
	case kind == Broadcast:
		return differ("roots", s.Detail, other.Detail)
	case kind == Alloc:
		return differ("alignments", s.Detail, other.Detail)
	default:
		return differ("blocks", fmt.Sprint("allocation ", s.Detail), fmt.Sprint("allocation ", other.Detail))
	}
}

func (s Signature) triplet() string {
	return fmt.Sprintf("(start %d, stride %d, size %d)", s.Detail>>32, int32(s.Detail), s.Bytes)
}
