//go:build !race

package folds

import "golang.org/x/sys/cpu"

func fastest() (string, table) {
	if !cpu.X86.HasAVX2 {
		return "portable", build(table{})
	}
	t := assembly()
	t.set(Prod, vecProd64, Int64, Uint64)
	return "avx2", build(t)
}

func vecProd64(dst, a, b []byte)
