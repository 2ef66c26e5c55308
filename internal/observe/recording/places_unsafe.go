package recording

import (
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/observe/tally"
)

const (
	recentBits    = 8
	mostPlaces    = 1 << 14
	nameBits      = 8
	greatestDepth = 48
)

// A place is what a seat knows of a site. It has no site if there was no memory.
type place struct {
	key   uint64
	tally *tally.Tally // nil unless the job is profiled
	site  site.ID
	name  string // keeps its address from passing to another name
}

type places struct {
	recent [1 << recentBits]place
	all    map[uint64]place
}

// A site is known by a hash of return addresses. Depths has how many of them the calls of each name need. Each more
// would take time, and recursion would make ever new hashes for one site. They only rise.
type depths [1 << nameBits]atomic.Int32

func (d *depths) of(name uint64) *atomic.Int32 { return &d[name>>(64-nameBits)] }

// hashOf takes a name for its address, which is never followed.
func hashOf(c event.Category, call string) uint64 {
	return (uint64(uintptr(unsafe.Pointer(unsafe.StringData(call))))<<12 + uint64(len(call))<<4 + uint64(c)) * golden
}

func (p *places) recentFor(key uint64) *place { return &p.recent[key>>(64-recentBits)] }

// find returns the place of a call. Its hash leaves out the frame of find's caller, and so is the one that the caller would get.
//
//go:noinline
func (s *seat) find(c event.Call, d *depths) *place {
	for name := hashOf(c.Category, c.Name); ; {
		depth := d.of(name).Load()
		_, path := callers.Path(1, int(depth))
		p := s.recentFor(path ^ name)
		if p.key == path^name {
			return p
		}
		var known bool
		if *p, known = s.all[path^name]; known {
			return p
		}
		frames, needed := look()
		if needed <= depth {
			s.learn(p, path^name, c, frames)
			return p
		}
		d.of(name).CompareAndSwap(depth, needed)
	}
}

// look returns the program's frames, and the depth of a hash that tells them from others.
//
//go:noinline
func look() ([]runtime.Frame, int32) {
	const unhashed = 2 // the frames of look and find
	stack := callers.Here()
	return stack.Frames(site.MostFrames), int32(min(withinMain(stack).Depth(site.MostFrames)-unhashed, greatestDepth))
}

// withinMain ends a stack where shmem.Main calls the program. What lies beyond is the same for all its calls, and each frame takes a nanosecond to hash.
func withinMain(stack callers.Stack) callers.Stack {
	end := 1 + slices.IndexFunc(stack, func(pc uintptr) bool { return strings.Contains(runtime.FuncForPC(pc-1).Name(), "/shmem.Main.func") })
	if len(stack[:end].Frames(1)) == 0 {
		return stack
	}
	return stack[:end]
}

func (s *seat) learn(p *place, key uint64, c event.Call, frames []runtime.Frame) {
	here := site.Site{Call: c.Name, Category: c.Category.String()}
	for _, f := range frames {
		here.Stack = append(here.Stack, site.Frame{Function: f.Function, File: f.File, Line: f.Line})
	}
	learnt := place{key: key, site: site.Store(s.tool.Job, here), name: c.Name}
	if learnt.site != 0 && s.book != nil {
		learnt.tally = s.book.TallyOf(learnt.site)
	}
	if learnt.site == 0 || s.book != nil && learnt.tally == nil {
		return
	}
	if s.all == nil || len(s.all) == mostPlaces {
		s.all = map[uint64]place{}
	}
	*p, s.all[key] = learnt, learnt
}
