package folds

var portableKernels = build(table{})

// Portable is like For, but returns the kernel written in Go.
func Portable(op Op, t Type) Func { return portableKernels[t][op] }
