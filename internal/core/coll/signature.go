package coll

import (
	"cmp"
	"fmt"

	"github.com/farside/farside/internal/base/folds"
)

// A Kind is a kind of collective call.
type Kind uint8

// The kinds of collective call.
const (
	Init Kind = iota + 1
	Finalize
	Barrier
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
	Named // see Tally
	Split

	// Sync meets Barrier, which the standard defines as a quiet and a sync.
	Sync = Barrier | spelling
)

// spelling is the bit of a Kind in which two members may differ. It only names the call in messages.
const spelling = 1 << 7

var kindNames = map[Kind]string{
	Init: "Init", Finalize: "Finalize", Barrier: "Barrier", Sync: "Sync",
	Alloc: "Alloc", Resize: "Resize", Free: "Free",
	Split: "Split", SplitStrided: "SplitStrided", Split2D: "Split2D", Destroy: "Destroy",
	Broadcast: "Broadcast", Collect: "Collect", FixedCollect: "FixedCollect", Gather: "Gather",
	AllToAll: "AllToAll", Exchange: "Exchange",
	Reduce: "Reduce", InclusiveScan: "InclusiveScan", ExclusiveScan: "ExclusiveScan",
}

func (k Kind) String() string { return cmp.Or(kindNames[k], "an unknown call") }

// An Element is the type of a call's data, on which the members must agree.
type Element struct {
	Width int
	Basic folds.Type // or zero
	// A binding whose programs have types of their own tells them apart by a Hash, and gives a Name for messages.
	Hash uint32
	Name string
}

// A What packs the kind of a call, the size and basic type of its elements
// and, for a reduction, its operation. A plain Kind converts to one.
type What uint64

const (
	opShift    = 8
	typeShift  = 16
	widthShift = 24
)

func (w What) kind() Kind        { return Kind(w) }
func (w What) op() folds.Op      { return folds.Op(w >> opShift) }
func (w What) basic() folds.Type { return folds.Type(w >> typeShift) }
func (w What) width() int        { return int(w >> widthShift) }

func (w What) operation() string {
	switch {
	case w.op() == 0:
		return "a function"
	case w.basic() == 0: // a type that only the binding has
		return w.op().String()
	default:
		return fmt.Sprintf("%v of %v", w.op(), w.basic())
	}
}

// A Signature is what all members must agree on in a call. Every round compares them, and there is no other check of agreement.
// What does not fit, as the name of a type, is there as a hash, and the members exchange the texts if those differ.
type Signature struct {
	What What
	// Bytes is the size of each member's data or block; for a split, its size argument.
	Bytes int
	// Detail is the start and stride of a split, or a block. In a call with
	// elements it is a root or an alignment, below the Hash of their type.
	Detail int
}

const hashShift = 32

// sign returns the signature of a call on elements of type e, which is the call that the caller has entered.
func (g *Group) sign(kind Kind, e *Element, bytes, detail int) Signature {
	g.subject.text = e.Name
	return e.sign(kind, bytes, detail)
}

func (e *Element) sign(kind Kind, bytes, detail int) Signature {
	return Signature{What(kind) | What(e.Basic)<<typeShift | What(e.Width)<<widthShift, bytes, int(e.Hash)<<hashShift | int(uint32(detail))}
}

// SignAlloc returns the signature of the allocation that the caller has entered.
func (g *Group) SignAlloc(e *Element, bytes, align int) Signature {
	var named Element
	if e != nil {
		named.Hash, named.Name = e.Hash, e.Name
	}
	return g.sign(Alloc, &named, bytes, align)
}

// SplitDetail packs the start and stride of a split.
func SplitDetail(start, stride int) int { return start<<32 | int(uint32(stride)) }

func (s Signature) matches(other Signature) bool {
	return (s.What^other.What)&^spelling == 0 && s.Bytes == other.Bytes && s.Detail == other.Detail
}

// differsInSubject reports whether two calls of one kind have hashes that differ.
func (s Signature) differsInSubject(other Signature) bool {
	kind := s.What.kind()
	if kind == Named {
		return kind == other.What.kind() && s.callName() == other.callName() && s.What != other.What
	}
	hasElements := kind == Alloc || kind >= Broadcast && kind <= ExclusiveScan
	return hasElements && kind == other.What.kind() && s.Detail>>hashShift != other.Detail>>hashShift
}

func differ(what string, mine, theirs any, rank int) string {
	return fmt.Sprintf("%s differ: %v here, %v on PE %d", what, mine, theirs, rank)
}

// contrast says how another PE's signature differs from s.
func (s Signature) contrast(other Signature, rank int) string {
	mine, theirs := s.What, other.What
	switch kind := mine.kind(); {
	case kind != theirs.kind() || kind == Named:
		return differ("collective calls", s.callName(), other.callName(), rank)
	case mine.op() != theirs.op():
		return differ("operations", mine.operation(), theirs.operation(), rank)
	case mine.basic() != theirs.basic() && mine.basic() != 0 && theirs.basic() != 0:
		return differ("element types", mine.basic(), theirs.basic(), rank)
	case mine.width() != theirs.width():
		return differ("element sizes", fmt.Sprint(mine.width(), " bytes"), theirs.width(), rank)
	case mine != theirs || s.differsInSubject(other):
		return fmt.Sprintf("element types differ here and on PE %d", rank)
	case kind == SplitStrided:
		return differ("arguments", s.triplet(), other.triplet(), rank)
	case kind == Split2D:
		return differ("row lengths", s.Bytes, other.Bytes, rank)
	case s.Bytes != other.Bytes && mine.width() == 0:
		return differ("sizes", fmt.Sprint(s.Bytes, " bytes"), other.Bytes, rank)
	case s.Bytes != other.Bytes:
		return differ("lengths", fmt.Sprint(s.Bytes/mine.width(), " elements"), other.Bytes/mine.width(), rank)
	case kind == Broadcast:
		return differ("roots", int32(s.Detail), int32(other.Detail), rank)
	case kind == Alloc:
		return differ("alignments", int32(s.Detail), int32(other.Detail), rank)
	default:
		return differ("blocks", fmt.Sprint("allocation ", s.Detail), fmt.Sprint("allocation ", other.Detail), rank)
	}
}

func (s Signature) triplet() string {
	return fmt.Sprintf("(start %d, stride %d, size %d)", s.Detail>>32, int32(s.Detail), s.Bytes)
}
