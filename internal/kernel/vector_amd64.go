//go:build !race

package kernel

import "golang.org/x/sys/cpu"

func fastest() (string, table) {
	if !cpu.X86.HasAVX2 {
		return "portable", portable()
	}
	t := vector()
	t.accelerate(Prod, vecProd64, Int64, Uint64)
	return "avx2", t
}

func vecProd64(dst, a, b []byte)
