//go:build !race

package folds

// Go requires NEON on arm64, so there is nothing to detect. NEON cannot multiply
// 64-bit integers, so those products stay portable.
func fastest() (string, table) { return "neon", build(assembly()) }
