package upc

import (
	"fmt"
	"reflect"
	"slices"
)

// Element is the set of types that domains and the built-in reductions take:
// the integers, the floats, [Ptr], and the types defined on them.
type Element interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// A Type is one of UPC's 22 element types, with the value that its C macro has in GNU UPC.
type Type uint8

// The types. PTS is a pointer-to-shared, which is a [Ptr] in Go.
const (
	Char Type = iota + 1
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	LongLong
	ULongLong
	Int8
	UInt8
	Int16
	UInt16
	Int32
	UInt32
	Int64
	UInt64
	Float
	Double
	LongDouble
	PTS
)

// Flags say what a type is good for.
type Flags uint8

// The flags. An operation is atomic only on a type that also has AtomicOK.
const (
	AtomicOK Flags = 1 << iota
	BitOpOK
	NumericOpOK
	FloatingPoint
	Signed // of an integer

	small    = BitOpOK | NumericOpOK
	word     = small | AtomicOK
	floating = FloatingPoint | NumericOpOK
)

// TypeInfo is a row of the table of types.
type TypeInfo struct {
	Type   Type
	Name   string // of the C macro
	Abbrev string // as in the names of UPC's reductions
	CName  string
	Size   int // in bytes
	Flags  Flags
}

var table = [...]TypeInfo{
	{Char, "UPC_CHAR", "C", "char", 1, small | Signed},
	{UChar, "UPC_UCHAR", "UC", "unsigned char", 1, small},
	{Short, "UPC_SHORT", "S", "short", 2, small | Signed},
	{UShort, "UPC_USHORT", "US", "unsigned short", 2, small},
	{Int, "UPC_INT", "I", "int", 4, word | Signed},
	{UInt, "UPC_UINT", "UI", "unsigned int", 4, word},
	{Long, "UPC_LONG", "L", "long", 8, word | Signed},
	{ULong, "UPC_ULONG", "UL", "unsigned long", 8, word},
	{LongLong, "UPC_LLONG", "LL", "long long", 8, word | Signed},
	{ULongLong, "UPC_ULLONG", "ULL", "unsigned long long", 8, word},
	{Int8, "UPC_INT8", "I8", "int8_t", 1, small | Signed},
	{UInt8, "UPC_UINT8", "UI8", "uint8_t", 1, small},
	{Int16, "UPC_INT16", "I16", "int16_t", 2, small | Signed},
	{UInt16, "UPC_UINT16", "UI16", "uint16_t", 2, small},
	{Int32, "UPC_INT32", "I32", "int32_t", 4, word | Signed},
	{UInt32, "UPC_UINT32", "UI32", "uint32_t", 4, word},
	{Int64, "UPC_INT64", "I64", "int64_t", 8, word | Signed},
	{UInt64, "UPC_UINT64", "UI64", "uint64_t", 8, word},
	{Float, "UPC_FLOAT", "F", "float", 4, floating | AtomicOK},
	{Double, "UPC_DOUBLE", "D", "double", 8, floating | AtomicOK},
	{LongDouble, "UPC_LDOUBLE", "LD", "long double", 16, floating},
	{PTS, "UPC_PTS", "PTS", "shared void *", 8, AtomicOK},
}

// Types returns the table of all types, in the order of their values.
func Types() []TypeInfo { return slices.Clone(table[:]) }

// Info returns the type's row of the table, which is zero if there is no such type.
func (t Type) Info() TypeInfo {
	if t < Char || t > PTS {
		return TypeInfo{}
	}
	return table[t-Char]
}

func (t Type) String() string {
	if name := t.Info().Name; name != "" {
		return name
	}
	return fmt.Sprintf("Type(%d)", uint8(t))
}

// AtomicOps returns the operations that a domain of this type may have.
func (t Type) AtomicOps() Op {
	if t.Info().Flags&AtomicOK == 0 {
		return 0
	}
	return AccessOps | t.arithmetic()&AtomicOps
}

// ReduceOps returns the operations by which this type can be reduced.
func (t Type) ReduceOps() Op { return t.arithmetic() & ReduceOps }

// FastOps returns the atomic operations that take one instruction on every processor.
// The others retry a compare-and-swap, which slows them under contention.
func (t Type) FastOps() Op {
	if t.Info().Flags&BitOpOK == 0 {
		return t.AtomicOps() & (Get | Set)
	}
	return t.AtomicOps() & (AccessOps | Add | Sub | Inc | Dec)
}

func (t Type) arithmetic() (ops Op) {
	flags := t.Info().Flags
	if flags&BitOpOK != 0 {
		ops |= BitwiseOps
	}
	if flags&NumericOpOK != 0 {
		ops |= NumericOps | LogAnd | LogOr
	}
	return ops
}

var typeOfKind = [...]Type{
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Long,
	reflect.Uint8: UInt8, reflect.Uint16: UInt16, reflect.Uint32: UInt32, reflect.Uint64: UInt64,
	reflect.Uint: ULong, reflect.Uintptr: ULong, reflect.Float32: Float, reflect.Float64: Double,
}

// TypeOf returns the type that stands for T.
func TypeOf[T Element]() Type {
	if _, isPtr := any(T(0)).(Ptr); isPtr {
		return PTS
	}
	return typeOfKind[reflect.TypeFor[T]().Kind()]
}

// sameAs reports whether two types are the same but for their names.
func (t Type) sameAs(other Type) bool {
	a, b := t.Info(), other.Info()
	return a.Size == b.Size && a.Flags == b.Flags
}
