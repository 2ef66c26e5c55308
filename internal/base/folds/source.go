package folds

import _ "embed"

// ScalarSource is for the generator of the C library. The linker leaves it out of other programs.
//
//go:embed scalar.go
var ScalarSource string
