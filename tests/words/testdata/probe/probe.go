// Package probe has one function for each operation whose machine code the tests read.
package probe

import "github.com/farside/farside/shmem"

type Pair struct{ A, B int32 }

func SetInt(r shmem.Remote[int64], i int, v int64)             { r.Set(i, v) }
func SetFloat(r shmem.Remote[float64], i int, v float64)       { r.Set(i, v) }
func SetPair(r shmem.Remote[Pair], i int, v Pair)              { r.Set(i, v) }
func SetComplex(r shmem.Remote[complex64], i int, v complex64) { r.Set(i, v) }
func SetArray(r shmem.Remote[[2]byte], i int, v [2]byte)       { r.Set(i, v) }
func AtInt(r shmem.Remote[int64], i int) int64                 { return r.At(i) }
func AtFloat(r shmem.Remote[float64], i int) float64           { return r.At(i) }
func AtPair(r shmem.Remote[Pair], i int) Pair                  { return r.At(i) }
func Put(r shmem.Remote[int64], i int, s []int64)              { r.Put(i, s) }
func Get(r shmem.Remote[int64], i int, s []int64)              { r.Get(i, s) }
func PutBytes(r shmem.Remote[byte], i int, s []byte)           { r.Put(i, s) }
