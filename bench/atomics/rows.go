package main

import (
	"sync/atomic"

	"github.com/farside/farside/access"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// A loop performs an operation n times. Each is written out, so that the operation inlines as in a user's code.
type loop func(n int64) (sum int64)

type row struct {
	name       string
	limit      float64 // the target for ours / peer, or zero
	ours, peer loop
}

var (
	word  int64
	half  int32
	pair  int16
	small uint8
	float float64
)

// localRows have sync/atomic as their peer.
var localRows = []row{
	{"load_acquire", 0, func(n int64) (sum int64) {
		for range n {
			sum += access.LoadAcquire(&word)
		}
		return sum
	}, func(n int64) (sum int64) {
		for range n {
			sum += atomic.LoadInt64(&word)
		}
		return sum
	}},
	{"store_opaque", 0, func(n int64) (sum int64) {
		for i := range n {
			access.StoreOpaque(&word, i)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			atomic.StoreInt64(&word, i)
		}
		return sum
	}},
	{"store_release", 0.5, func(n int64) (sum int64) {
		for i := range n {
			access.StoreRelease(&word, i)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			atomic.StoreInt64(&word, i)
		}
		return sum
	}},
	{"store_volatile", 0, func(n int64) (sum int64) {
		for i := range n {
			access.StoreVolatile(&word, i)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			atomic.StoreInt64(&word, i)
		}
		return sum
	}},
	{"swap", 1.3, func(n int64) (sum int64) {
		for i := range n {
			sum += access.Swap(&word, i)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			sum += atomic.SwapInt64(&word, i)
		}
		return sum
	}},
	{"compare_and_set", 1.3, func(n int64) (sum int64) {
		for i := range n {
			access.CompareAndSet(&word, i, i+1)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			atomic.CompareAndSwapInt64(&word, i, i+1)
		}
		return sum
	}},
	{"compare_and_exchange", 1.3, func(n int64) (sum int64) {
		for i := range n {
			sum += access.CompareAndExchange(&word, i, i+1)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			atomic.CompareAndSwapInt64(&word, i, i+1)
		}
		return sum
	}},
	{"fetch_add", 1.3, func(n int64) (sum int64) {
		for range n {
			sum += access.FetchAdd(&word, 1)
		}
		return sum
	}, func(n int64) (sum int64) {
		for range n {
			sum += atomic.AddInt64(&word, 1)
		}
		return sum
	}},
	{"fetch_add_32", 1.3, func(n int64) (sum int64) {
		for range n {
			sum += int64(access.FetchAdd(&half, 1))
		}
		return sum
	}, func(n int64) (sum int64) {
		for range n {
			sum += int64(atomic.AddInt32(&half, 1))
		}
		return sum
	}},
	{"fetch_and", 1.3, func(n int64) (sum int64) {
		for i := range n {
			sum += access.FetchAnd(&word, i)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			sum += atomic.AndInt64(&word, i)
		}
		return sum
	}},
	{"fetch_or", 1.3, func(n int64) (sum int64) {
		for i := range n {
			sum += access.FetchOr(&word, i)
		}
		return sum
	}, func(n int64) (sum int64) {
		for i := range n {
			sum += atomic.OrInt64(&word, i)
		}
		return sum
	}},
	{"fetch_xor", 0, func(n int64) (sum int64) {
		for i := range n {
			sum += access.FetchXor(&word, i)
		}
		return sum
	}, nil},
	{"fetch_add_8", 0, func(n int64) (sum int64) {
		for range n {
			sum += int64(access.FetchAdd(&small, 1))
		}
		return sum
	}, nil},
	{"swap_16", 0, func(n int64) (sum int64) {
		for i := range n {
			sum += int64(access.Swap(&pair, int16(i)))
		}
		return sum
	}, nil},
	{"fetch_add_float", 0, func(n int64) (sum int64) {
		for range n {
			access.FetchAdd(&float, 1)
		}
		return sum
	}, nil},
	{"full_fence", 0, func(n int64) (sum int64) {
		for range n {
			access.FullFence()
		}
		return sum
	}, nil},
}

// remoteRows have OpenSHMEM's atomics as their peer.
func remoteRows(d *upc.Domain[int64], r shmem.Remote[int64]) []row {
	return []row{
		{"domain_add", 1.5, func(n int64) (sum int64) {
			for range n {
				sum += d.Relaxed(upc.Add, r, 0, 1)
			}
			return sum
		}, func(n int64) (sum int64) {
			for range n {
				sum += shmem.FetchAdd(r, 0, 1)
			}
			return sum
		}},
		{"domain_add_strict", 0, func(n int64) (sum int64) {
			for range n {
				sum += d.Strict(upc.Add, r, 0, 1)
			}
			return sum
		}, func(n int64) (sum int64) {
			for range n {
				sum += shmem.FetchAdd(r, 0, 1)
			}
			return sum
		}},
		{"domain_max", 0, func(n int64) (sum int64) {
			for i := range n {
				sum += d.Relaxed(upc.Max, r, 0, i)
			}
			return sum
		}, nil},
		{"remote_load_acquire", 0, func(n int64) (sum int64) {
			for range n {
				sum += shmem.LoadAcquire(r, 0)
			}
			return sum
		}, func(n int64) (sum int64) {
			for range n {
				sum += shmem.Load(r, 0)
			}
			return sum
		}},
		{"remote_store_release", 0, func(n int64) (sum int64) {
			for i := range n {
				shmem.StoreRelease(r, 0, i)
			}
			return sum
		}, func(n int64) (sum int64) {
			for i := range n {
				shmem.Store(r, 0, i)
			}
			return sum
		}},
	}
}
