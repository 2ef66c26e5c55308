//go:build race || !(amd64 || arm64)

package folds

// The race detector cannot see what assembly reads and writes, so its builds use
// the portable kernels too.
func fastest() (string, table) { return "portable", build(table{}) }
