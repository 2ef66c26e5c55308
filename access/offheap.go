package access

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/base/sys"
)

// A region is one allocation, which all its views share.
type region struct {
	size    int
	mapping []byte // nil if Go's heap holds the bytes
	freed   atomic.Bool
}

// Allocate returns a view of n zeroed bytes outside Go's heap, aligned for any
// type. They stay until [View.Free]. An allocation takes whole pages, each of
// which costs memory once it is touched.
func Allocate(n int) (View, error) {
	switch {
	case n < 0:
		return View{}, fmt.Errorf("access: Allocate: the size %d is negative", n)
	case int64(n) > sys.Limit():
		return View{}, fmt.Errorf("access: Allocate: %d bytes asked for, on a host that allows %d: %w", n, sys.Limit(), unix.ENOMEM)
	case n == 0 || race.Enabled: // the race detector sees only Go's heap
		return View{mem.Bytes(make([]uint64, (n+7)/8))[:n:n], &region{size: n}}, nil
	}
	b, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return View{}, fmt.Errorf("access: Allocate: map %d bytes: %w", n, err)
	}
	return View{b, &region{size: n, mapping: b}}, nil
}

// Free gives the memory of a view from [Allocate] back to the system. Any later
// use of the view, its copies or its slices panics. No access may be under way.
func (v View) Free() {
	switch r := v.region; {
	case r == nil || r.size != len(v.bytes):
		panic(errors.New("access: Free: the view is not one that Allocate returned"))
	case r.freed.Swap(true):
		panic(errors.New("access: Free: memory freed twice"))
	case r.mapping != nil:
		if err := unix.Munmap(r.mapping); err != nil {
			panic(fmt.Errorf("access: Free: %w", err))
		}
	}
}
