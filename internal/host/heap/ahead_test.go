package heap_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const (
	mib   = 1 << 20
	eager = 64 * mib
)

func touch(b []byte, step int) {
	for at := 0; at < len(b); at += step {
		b[at] = 1
	}
}

// A bench is the first PE's heap, on a clock that moves only in sleeps.
type bench struct {
	*heap.Heap
	file sys.File
}

func onBench(t *testing.T, ranks int, test func(*testing.T, bench)) {
	f := needHugePages(t)
	if sys.HasSeveralNodes() || sys.Limit() < 4<<30 {
		testjob.Missing(t, "a host with one memory node and 4 GiB")
	}
	synctest.Test(t, func(t *testing.T) {
		b := bench{heap.New(heap.InFile(f, 1, heap.Others{}), 0, ranks), f}
		defer time.Sleep(time.Second) // for the timers to end
		defer b.Trim()
		test(t, b)
	})
}

func (b bench) lazyBlock(size int) (*heap.Extent, []byte) {
	e := allocate(b.Heap, size, heap.Grain)
	return e, b.Resolve(0, e.Ref(), size)
}

func (b bench) block(size int) (*heap.Extent, []byte) {
	e, own := b.lazyBlock(size)
	b.Prepare(e)
	return e, own
}

func (b bench) want(t *testing.T, when string, least, most int) {
	t.Helper()
	if got := int(b.file.Committed()); got < least || got > most {
		t.Errorf("%s: %d KiB are committed, want %d to %d", when, got>>10, least>>10, most>>10)
	}
}

func pause() { sleep(10 * time.Millisecond) }

// sleep also waits for a timer that fires as it ends.
func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestHugePagesOfANewBlockServePeersToo(t *testing.T) {
	onBench(t, 2, func(t *testing.T, b bench) {
		e, own := b.block(8 * mib)
		peer := heap.New(heap.InFile(b.file, 1, heap.Others{}), 1, 2)
		theirs := must.Get(peer.Map(peer.Strides(8*mib, heap.Grain)))
		fill(theirs.Part(0, e.Offset, 8*mib), 3)
		if mine, others := mappedHuge(e.Arena), mappedHuge(theirs); mine != 8*mib || others != 8*mib || !holdsOnly(own, 3) {
			t.Errorf("the owner has %d bytes in huge pages, and its peer %d", mine, others)
		}
	})
}

func TestOnlyModerateBlocksStartWithHugePages(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		b.block(257 * mib)
		b.want(t, "a large block", 0, 0)
		b.block(256 * mib)
		b.want(t, "a moderate one", eager, eager)
	})
}

func TestBarelyUsedBlocksShareOneAllowanceOfHugePages(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		var blocks [][]byte
		for range 100 {
			_, own := b.block(8 * mib)
			own[mib] = 1
			blocks = append(blocks, own)
			pause()
		}
		b.want(t, "barely used", eager, eager+mib)
		fill(blocks[0], 1)
		pause()
		b.block(8 * mib)
		b.want(t, "once one is used", eager+8*mib, eager+9*mib)
	})
}

func TestUnusedHugePagesAreNotMadeAgain(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		e, _ := b.block(8 * mib)
		b.Free(e)
		e, own := b.block(8 * mib)
		b.want(t, "the next block", 0, 64<<10)
		fill(own, 1)
		pause()
		b.block(8 * mib)
		b.want(t, "after one was used", 16*mib, 17*mib)
		b.Free(e)
		b.want(t, "freed after use", 16*mib, 17*mib)
	})
}

func TestNoHugePagesAreAddedWhileFreedOnesLieUnused(t *testing.T) {
	for name, wait := range map[string]time.Duration{"warm": 0, "idle": 200 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			onBench(t, 1, func(t *testing.T, b bench) {
				used, own := b.block(4 * mib)
				b.block(1)
				unused, _ := b.block(4 * mib)
				b.block(mib)
				fill(own, 1)
				b.Free(used)
				sleep(wait)
				b.block(8 * mib)
				b.want(t, "after a used block", 16*mib, 17*mib)
				b.Free(unused)
				sleep(wait)
				b.block(16 * mib)
				b.want(t, "after an unused one", 16*mib, 17*mib)
			})
		})
	}
}

func TestHugePagesRunAheadOfAFill(t *testing.T) {
	const size, step = 256 * mib, 2 * mib
	for name, offset := range map[string]func(int) int{"up": func(n int) int { return n }, "down": func(n int) int { return size - step - n }} {
		t.Run(name, func(t *testing.T) {
			// So many PEs that the guesses would run out, if zeros did not count as use.
			onBench(t, int(sys.Limit()/16/eager), func(t *testing.T, b bench) {
				_, own := b.lazyBlock(size)
				b.lazyBlock(size)
				faulted := 0
				for done := 0; done < size; done += step {
					part := own[offset(done):][:step]
					faulted += sys.Uncommitted(part)
					clear(part)
					pause()
					b.want(t, "filling", 0, min(done+step+eager, size)+mib)
				}
				if faulted > size/16 {
					t.Errorf("%d KiB came by faults", faulted>>10)
				}
			})
		})
	}
}

func TestOnlyDenseUseBringsHugePages(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		const size = 96 * mib
		e, own := b.lazyBlock(size)
		touch(own, 16*sys.PageSize)
		sleep(time.Minute)
		b.want(t, "one page in 16", size/16, size/16)
		touch(own, 8*sys.PageSize)
		sleep(time.Second)
		if got := mappedHuge(e.Arena); got != size || own[size-8*sys.PageSize] != 1 {
			t.Errorf("with one page in 8 touched, %d bytes are in huge pages", got)
		}
	})
}

func TestBucketsThatEndEarlyGetFewHugePages(t *testing.T) {
	for _, bucket := range []struct{ count, room, used int }{{16, 64 * mib, 2 * mib}, {32, 16 * mib, 6 * mib}, {64, 6 * mib, 2 * mib}} {
		onBench(t, 1, func(t *testing.T, b bench) {
			_, own := b.lazyBlock(bucket.count * bucket.room)
			for i := range bucket.count {
				for at := 0; at < bucket.used; at += 2 * mib {
					touch(own[i*bucket.room+at:][:2*mib], sys.PageSize)
					pause()
				}
			}
			used := bucket.count * bucket.used
			b.want(t, fmt.Sprint(bucket), used, used*5/4+eager+4*mib)
		})
	}
}

func TestGuessedHugePagesStayWithinTheirShare(t *testing.T) {
	const size, share = 96 * mib, 16 * mib
	onBench(t, int(sys.Limit()/16/share), func(t *testing.T, b bench) {
		_, own := b.lazyBlock(size)
		for at := 0; at < size; at += 8 * mib {
			touch(own[at:][:8*mib], 8*sys.PageSize)
			pause()
		}
		b.want(t, "one page in 8", size/8+share/2, size/8+share)
	})
}

func TestUnusedHugePagesDoNotFollowABlockThatMoves(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		from, own := b.block(8 * mib)
		own[5*mib] = 9
		to := resize(b.Heap, from, 8*mib, 300*mib, heap.Grain)
		moved := b.Resolve(0, to.Ref(), 300*mib)
		b.Trim()
		b.want(t, "moved", 0, 64<<10)
		if moved[5*mib] != 9 {
			t.Error("the block lost its contents")
		}
	})
}

func TestHugePagesRunAheadInAnOverlay(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		const size = 9 * mib
		globals := newFile(t)
		must.Do(globals.Grow(size))
		h := heap.New(heap.Observed(heap.InFile(b.file, 1, heap.Others{}), func(*heap.Arena) error { return nil }, nil, globals.Committed), 0, 1)
		defer h.Trim()
		e := allocate(h, 10*mib, sys.PageSize)
		must.Do(sys.MapOver(h.Resolve(0, e.Ref(), size), fmt.Sprint("/proc/self/fd/", globals.FD())))
		view := must.Get(globals.Map(0, size, sys.PageSize))
		h.Overlaid(e.Ref(), size, view)
		fill(view[:2*mib], 5)
		pause()
		if got := globals.Committed(); got != 8*mib || !holdsOnly(view[:2*mib], 5) {
			t.Errorf("%d bytes of the overlay are committed, want all its whole huge pages", got)
		}
		h.Prepare(allocate(h, 4*mib, heap.Grain))
		b.want(t, "the next block", 4*mib, 4*mib)
	})
}

// A pipe holds pages here, as a device does those that have a key.
func TestPinnedPagesBringNoHugePages(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		_, own := b.block(300 * mib)
		var pipe [2]int
		must.Do(unix.Pipe(pipe[:]))
		defer unix.Close(pipe[0])
		defer unix.Close(pipe[1])
		for at := 0; at < 64*mib; at += 8 * mib {
			fill(own[at:][:mib], 1)
			must.Get(unix.Vmsplice(pipe[1], []unix.Iovec{{Base: &own[at], Len: 1}}, 0))
			pause()
		}
		b.want(t, "pinned", 8*mib, 8*mib+64<<10)
	})
}

func TestWithKeysOnlyDataBringsHugePages(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		b.ExpectKeys()
		_, own := b.block(300 * mib)
		clear(own[:8*mib])
		pause()
		b.want(t, "zeros", 8*mib, 8*mib+64<<10)
		fill(own[8*mib:10*mib], 1)
		pause()
		b.want(t, "data", 20*mib, 11*mib+eager)
	})
}

func TestNothingIsCommittedWhereHugePagesAreDenied(t *testing.T) {
	onBench(t, 1, func(t *testing.T, b bench) {
		must.Do(unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0))
		defer func() { must.Do(unix.Prctl(unix.PR_SET_THP_DISABLE, 0, 0, 0, 0)) }()
		for range 20 {
			b.block(32 * mib)
		}
		_, own := b.block(300 * mib)
		fill(own[:4*mib], 1)
		pause()
		b.want(t, "denied", 4*mib, 4*mib+64<<10)
	})
}

// The clock is real here, so that the watcher works among the writers, the frees and the resizes.
func TestNoWriteIsLostToHugePages(t *testing.T) {
	f := needHugePages(t)
	b := bench{heap.New(heap.InFile(f, 1, heap.Others{}), 0, 1), f}
	random := rand.New(rand.NewPCG(1, 2))
	var extents [4]*heap.Extent
	for round := range 16 {
		i, size, step := random.IntN(len(extents)), mib+random.IntN(90*mib), sys.PageSize<<random.IntN(4)
		if extents[i] != nil {
			b.Free(extents[i])
		}
		extents[i], _ = b.block(size / 2)
		extents[i] = resize(b.Heap, extents[i], 0, size, heap.Grain)
		own := b.Resolve(0, extents[i].Ref(), size)
		var writers sync.WaitGroup
		for writer := range 3 {
			writers.Go(func() {
				for at := writer; at < size; at += step {
					own[at] += byte(round + 1)
				}
			})
		}
		writers.Wait()
		for at := 0; at+3 < size; at += step {
			if !holdsOnly(own[at:at+3], byte(round+1)) || own[at+3] != 0 {
				t.Fatalf("round %d: offset %d has %v", round, at, own[at:at+4])
			}
		}
	}
	for _, e := range extents {
		if e != nil {
			b.Free(e)
		}
	}
	b.Trim()
	b.want(t, "all freed, but for huge pages that reached past a block", 0, 8*mib)
}
