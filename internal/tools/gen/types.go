package gen

import "slices"

// A Type is an element type of the C interface.
type Type struct {
	Name string // in function names
	C    string
	// Same is the built-in type that a typedef stands for, which a generic selection cannot list beside it.
	Same string
	Core string // the core's TYPE_ constant, or empty if it has no such type
	// Size is set for the untyped forms, whose C type is void.
	Size string
}

// The types, in the order of the standard's tables.
var (
	cFloat      = Type{Name: "float", C: "float", Core: "FLOAT32"}
	cDouble     = Type{Name: "double", C: "double", Core: "FLOAT64"}
	cLongDouble = Type{Name: "longdouble", C: "long double"}
	cChar       = Type{Name: "char", C: "char", Core: "CHAR"}
	cSChar      = Type{Name: "schar", C: "signed char", Core: "INT8"}
	cShort      = Type{Name: "short", C: "short", Core: "INT16"}
	cInt        = Type{Name: "int", C: "int", Core: "INT32"}
	cLong       = Type{Name: "long", C: "long", Core: "INT64"}
	cLongLong   = Type{Name: "longlong", C: "long long", Core: "INT64"}
	cUChar      = Type{Name: "uchar", C: "unsigned char", Core: "UINT8"}
	cUShort     = Type{Name: "ushort", C: "unsigned short", Core: "UINT16"}
	cUInt       = Type{Name: "uint", C: "unsigned int", Core: "UINT32"}
	cULong      = Type{Name: "ulong", C: "unsigned long", Core: "UINT64"}
	cULongLong  = Type{Name: "ulonglong", C: "unsigned long long", Core: "UINT64"}
	cInt8       = alias("int8", cSChar)
	cInt16      = alias("int16", cShort)
	cInt32      = alias("int32", cInt)
	cInt64      = alias("int64", cLong)
	cUInt8      = alias("uint8", cUChar)
	cUInt16     = alias("uint16", cUShort)
	cUInt32     = alias("uint32", cUInt)
	cUInt64     = alias("uint64", cULong)
	cSize       = alias("size", cULong)
	cPtrdiff    = alias("ptrdiff", cLong)
	cComplexD   = Type{Name: "complexd", C: "double _Complex", Core: "COMPLEX128"}
	cComplexF   = Type{Name: "complexf", C: "float _Complex", Core: "COMPLEX64"}
)

func alias(name string, of Type) Type {
	return Type{Name: name, C: name + "_t", Same: of.C, Core: of.Core}
}

func untyped(name, size string) Type { return Type{Name: name, C: "void", Size: size} }

var (
	fixedWidth = []Type{cInt8, cInt16, cInt32, cInt64, cUInt8, cUInt16, cUInt32, cUInt64}
	unsigneds  = []Type{cUChar, cUShort, cUInt, cULong, cULongLong}
	// narrowRMA is rmaTypes without the one that fits no register.
	narrowRMA = slices.Concat([]Type{cFloat, cDouble, cChar, cSChar, cShort, cInt, cLong, cLongLong}, unsigneds, fixedWidth, []Type{cSize, cPtrdiff})
	rmaTypes  = append(slices.Clone(narrowRMA), cLongDouble)

	amoTypes        = []Type{cInt, cLong, cLongLong, cUInt, cULong, cULongLong, cInt32, cInt64, cUInt32, cUInt64, cSize, cPtrdiff}
	extendedAMO     = append([]Type{cFloat, cDouble}, amoTypes...)
	bitwiseAMO      = []Type{cUInt, cULong, cULongLong, cInt32, cInt64, cUInt32, cUInt64}
	oldAMO          = []Type{cInt, cLong, cLongLong}
	oldExtendedAMO  = append([]Type{cFloat, cDouble}, oldAMO...)
	shorts          = []Type{cShort, cUShort}
	bitReduceTypes  = slices.Concat(unsigneds, fixedWidth, []Type{cSize})
	arithmeticTypes = append(slices.Clone(rmaTypes), cComplexD, cComplexF)
	oldIntegers     = []Type{cShort, cInt, cLong, cLongLong}
	oldOrdered      = append(slices.Clone(oldIntegers), cFloat, cDouble, cLongDouble)
	oldArithmetic   = append(slices.Clone(oldOrdered), cComplexD, cComplexF)

	sizes      = []Type{untyped("8", "1"), untyped("16", "2"), untyped("32", "4"), untyped("64", "8"), untyped("128", "16")}
	bytesOnly  = []Type{untyped("mem", "1")}
	sizesOrMem = slices.Concat(sizes, bytesOnly)
	words      = sizes[2:4]
)
