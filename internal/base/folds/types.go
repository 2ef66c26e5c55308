package folds

import "strconv"

// An Op is a way to combine two elements. The zero Op is invalid.
type Op uint8

// The operations. And, Or and Xor need integers; Max and Min need real numbers.
const (
	And Op = iota + 1
	Or
	Xor
	Max
	Min
	Sum
	Prod
)

var opNames = [...]string{And: "and", Or: "or", Xor: "xor", Max: "max", Min: "min", Sum: "sum", Prod: "prod"}

// String returns the operation's name in lower case.
func (op Op) String() string {
	if op < And || op > Prod {
		return "Op(" + strconv.Itoa(int(op)) + ")"
	}
	return opNames[op]
}

// A Type is the type of an element. The zero Type is invalid.
type Type uint8

// The element types, laid out as the Go types of the same names.
const (
	Int8 Type = iota + 1
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
)

var types = [...]struct {
	name string
	size int
}{
	Int8:       {"int8", 1},
	Int16:      {"int16", 2},
	Int32:      {"int32", 4},
	Int64:      {"int64", 8},
	Uint8:      {"uint8", 1},
	Uint16:     {"uint16", 2},
	Uint32:     {"uint32", 4},
	Uint64:     {"uint64", 8},
	Float32:    {"float32", 4},
	Float64:    {"float64", 8},
	Complex64:  {"complex64", 8},
	Complex128: {"complex128", 16},
}

// String returns the name of the Go type.
func (t Type) String() string {
	if t < Int8 || t > Complex128 {
		return "Type(" + strconv.Itoa(int(t)) + ")"
	}
	return types[t].name
}

// Size returns the size of one element in bytes, or 0 for an unknown type.
func (t Type) Size() int {
	if t > Complex128 {
		return 0
	}
	return types[t].size
}
