package bench

import (
	"runtime"

	"github.com/farside/farside/access"
)

var accessFamilies = []family{
	{"p", word, func(_ *sweep, s *setting, _, n int) {
		for i := range n {
			access.StoreOpaque(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), int64(i))
		}
	}},
	{"g", word, func(_ *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += access.LoadOpaque(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8))
		}
		runtime.KeepAlive(total)
	}},
	{"fetch", word, func(_ *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += access.LoadAcquire(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8))
		}
		runtime.KeepAlive(total)
	}},
	{"set", word, func(_ *sweep, s *setting, _, n int) {
		for i := range n {
			access.StoreVolatile(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), int64(i))
		}
	}},
	{"fetch_add", word, func(_ *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += access.FetchAdd(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), 1)
		}
		runtime.KeepAlive(total)
	}},
	{"swap", word, func(_ *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += access.Swap(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), int64(i))
		}
		runtime.KeepAlive(total)
	}},
	{"compare_swap", word, func(_ *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += access.CompareAndExchange(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), int64(i), int64(i+1))
		}
		runtime.KeepAlive(total)
	}},
	{"fetch_or", word, func(_ *sweep, s *setting, _, n int) {
		var total int64
		for i := range n {
			total += access.FetchOr(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), 1)
		}
		runtime.KeepAlive(total)
	}},
	{"p_fence", word, func(_ *sweep, s *setting, _, n int) {
		for i := range n {
			access.StoreRelease(access.At[int64](s.views[uint(i)%arrays], i/arrays%scatter*8), int64(i))
		}
	}},
}
