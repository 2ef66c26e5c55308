// Package probe has one function for each operation whose machine code the tests read.
package probe

import (
	"github.com/farside/farside/access"
	"github.com/farside/farside/shmem"
)

func LoadOpaque(p *int64) int64                   { return access.LoadOpaque(p) }
func LoadAcquire(p *float64) float64              { return access.LoadAcquire(p) }
func LoadVolatile(p *int32) int32                 { return access.LoadVolatile(p) }
func LoadAcquire8(p *bool) bool                   { return access.LoadAcquire(p) }
func StoreOpaque(p *int64, v int64)               { access.StoreOpaque(p, v) }
func StoreRelease(p *float64, v float64)          { access.StoreRelease(p, v) }
func StoreRelease16(p *int16, v int16)            { access.StoreRelease(p, v) }
func StoreVolatile(p *float32, v float32)         { access.StoreVolatile(p, v) }
func Swap(p *int64, v int64) int64                { return access.Swap(p, v) }
func CompareAndSet(p *int64, v int64) bool        { return access.CompareAndSet(p, 1, v) }
func CompareAndExchange(p *int64, v int64) int64  { return access.CompareAndExchange(p, 1, v) }
func FetchAdd(p *int64, v int64) int64            { return access.FetchAdd(p, v) }
func FetchAddFloat(p *float32, v float32) float32 { return access.FetchAdd(p, v) }
func FetchOr(p *uint32, v uint32) uint32          { return access.FetchOr(p, v) }
func FetchXor(p *uint64, v uint64) uint64         { return access.FetchXor(p, v) }
func FullFence()                                  { access.FullFence() }
func AcquireFence()                               { access.AcquireFence() }
func ReleaseFence()                               { access.ReleaseFence() }
func StoreStoreFence()                            { access.StoreStoreFence() }

func Overwrite(sequence, data *int64) {
	access.StoreRelease(sequence, 71)
	access.StoreRelease(data, 72)
	access.StoreRelease(sequence, 73)
}

func RemoteLoad(r shmem.Remote[int64], i int) int64 { return shmem.Load(r, i) }

func RemoteStoreRelease(r shmem.Remote[int64], i int) { shmem.StoreRelease(r, i, 1) }
