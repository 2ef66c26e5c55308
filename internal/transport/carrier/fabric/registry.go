package fabric

import (
	"math"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

const (
	// A provider that pins gets no memory of the program's for this end of a transfer. To register that each time is slow, and
	// a fork or a free would part it from its registration. So the bytes pass through stages, which stay registered.
	stageSize, maxStages = 128 << 10, 4 * MaxTransfers
	// The carrier pins at most this share of ulimit -l. The provider needs the rest, and fails without it.
	pinnedShare = 4
	// To pin a page commits it. This bounds what that adds to a sparse array.
	maxWaste = 64 << 20
)

// A registry has the carrier's Regions.
type registry struct {
	regions            map[Region]struct{}
	stages, freeStages []*stage
	mayPin, mayWaste   int // bytes
}

type stage struct {
	bytes  []byte
	region Region
}

func newRegistry() registry {
	return registry{regions: map[Region]struct{}{}, mayPin: Lockable() / pinnedShare, mayWaste: maxWaste}
}

// Lockable returns how many bytes this process may pin.
func Lockable() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) // cannot fail
	if limit.Cur > math.MaxInt/2 || mayLock(int(limit.Cur)+sys.PageSize) {
		return math.MaxInt
	}
	return int(limit.Cur)
}

// mayLock commits nothing. It tells whether CAP_IPC_LOCK lifts the limit, which the capability does not do in a user namespace.
func mayLock(size int) bool {
	bytes, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE|unix.MAP_LOCKED)
	if err == nil {
		_ = unix.Munmap(bytes)
	}
	return err == nil
}

// register returns nil if it cannot.
func (c *fabricCarrier) register(memory []byte, forPeers bool) (r Region, undo func()) {
	pinned, wasted := 0, 0
	if c.traits.Pins {
		pinned = len(memory) + sys.PageSize // as it may straddle one more
	}
	if c.traits.Pins && forPeers {
		wasted = sys.Uncommitted(memory)
	}
	if c.closed || pinned > c.mayPin || wasted > c.mayWaste {
		return nil, nil
	}
	defer sys.HoldClosedStreams()()
	r, err := c.provider.Register(memory, forPeers)
	if err != nil {
		c.mayPin = 0 // a further attempt would only make the library complain again
		return nil, nil
	}
	c.regions[r], c.mayPin, c.mayWaste = struct{}{}, c.mayPin-pinned, c.mayWaste-wasted
	return r, func() {
		if _, isOpen := c.regions[r]; isOpen {
			delete(c.regions, r)
			r.Close()
			c.mayPin, c.mayWaste = c.mayPin+pinned, c.mayWaste+wasted
		}
	}
}

func (l *link) Expose(memory []byte) (key []byte, withdraw func()) {
	c := l.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	r, undo := c.register(memory, true)
	if r == nil {
		return nil, nil
	}
	return r.Key(), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		undo()
	}
}

func (c *fabricCarrier) addStage() bool {
	if len(c.stages) == maxStages || c.mayPin < stageSize {
		return false
	}
	// Shared pages stay the parent's own after a fork.
	bytes, err := unix.Mmap(-1, 0, stageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return false
	}
	region, _ := c.register(bytes, false)
	if region == nil {
		_ = unix.Munmap(bytes)
		return false
	}
	s := &stage{bytes, region}
	c.stages, c.freeStages = append(c.stages, s), append(c.freeStages, s)
	return true
}

// takeStage returns nil if all are in use.
func (c *fabricCarrier) takeStage() *stage {
	if len(c.freeStages) == 0 && !c.addStage() {
		return nil
	}
	s := c.freeStages[len(c.freeStages)-1]
	c.freeStages = c.freeStages[:len(c.freeStages)-1]
	return s
}

func (r *registry) close() {
	for region := range r.regions {
		region.Close()
	}
	clear(r.regions)
	for _, s := range r.freeStages {
		_ = unix.Munmap(s.bytes)
	}
}
