package model_test

import (
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/observe/check/model"
	. "github.com/farside/farside/internal/observe/check/record"
)

// A loop is one site's accesses to some elements of 1<<shift bytes. It is replayed as a sheet, or as a record for each.
type loop struct {
	step
	shift    uint8
	elements []uint64 // their addresses, ascending
	isSheet  bool
}

func (l loop) replay(m *model.Model) {
	r := l.Record
	if !l.isSheet {
		for _, at := range l.elements {
			r.Address, r.Size = at, 1<<l.shift
			m.Replay(l.pe, 1, []Record{r})
		}
		return
	}
	first, last := l.elements[0], l.elements[len(l.elements)-1]
	base := first &^ (64<<l.shift - 1)
	words := make([]uint64, (last-base)>>l.shift/64+1)
	for _, at := range l.elements {
		bit := (at - base) >> l.shift
		words[bit/64] |= 1 << (bit % 64)
	}
	r.Address, r.Size, r.Ticket, r.Flags = base, uint64(len(words))*64<<l.shift, 1<<l.shift, r.Flags|Gathered
	m.Replay(l.pe, 1, []Record{{Kind: Sheet, Flags: Gathered, Address: base, Signal: l.shift}, r}, words)
}

func (l loop) has(address uint64) bool {
	_, found := slices.BinarySearch(l.elements, address&^(1<<l.shift-1))
	return found
}

// sharedByte returns an address that two loops both have, or zero.
func (l loop) sharedByte(other loop) uint64 {
	if l.shift > other.shift {
		l, other = other, l
	}
	if i := slices.IndexFunc(l.elements, other.has); i >= 0 {
		return l.elements[i]
	}
	return 0
}

// anyElements lie about the border of two regions.
func anyElements(t *rapid.T, l loop, counts ...uint64) loop {
	l.shift, l.isSheet = rapid.Uint8Range(0, 3).Draw(t, "shift"), rapid.Bool().Draw(t, "isSheet")
	start := rapid.Uint64Range(RegionSize-6000, RegionSize+600).Draw(t, "start") >> l.shift
	stride := rapid.SampledFrom([]uint64{1, 2, 3, 8, 65}).Draw(t, "stride")
	for i := range rapid.SampledFrom(counts).Draw(t, "count") {
		l.elements = append(l.elements, (start+i*stride)<<l.shift)
	}
	return l
}

// After any history, a last loop races with exactly those accesses since the last barrier that share a byte with it.
// The history is long enough for sweeps. With a PE that attends no barrier they can drop nothing, and so must merge.
func TestSheetsSweepsAndMergesKeepEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var races []model.Race
		m := model.New(pes+rapid.IntRange(0, 1).Draw(t, "absent"), func(r model.Race) { races = append(races, r) })
		var open []loop
		for range rapid.IntRange(1, 40).Draw(t, "loops") {
			if rapid.IntRange(0, 9).Draw(t, "barrier") == 9 {
				replay(m, []step{{0, Record{Kind: Quiet}}, {1, Record{Kind: Quiet}}, {0, Record{Kind: Arrive}}})
				open = nil
			}
			site := rapid.Uint32Range(0, 3).Draw(t, "site")
			kinds := rapid.SampledFrom([][]Kind{{Load, Read, Load, Read}, {Load, Store, Store, Put}}).Draw(t, "kinds")
			l := anyElements(t, loop{step: step{uint16(site / 2), Record{Kind: kinds[site], Site: site}}}, 1, 10, 700)
			if !slices.ContainsFunc(open, func(earlier loop) bool { return conflict(earlier, l) }) {
				l.replay(m)
				open = append(open, l)
			}
		}
		if races != nil {
			t.Fatalf("the history has the races %+v", races)
		}
		last := anyElements(t, loop{step: step{2, Record{Kind: rapid.SampledFrom([]Kind{Read, Put}).Draw(t, "kind"), Site: 9}}}, 1, 10)
		last.replay(m)
		if want := slices.ContainsFunc(open, func(l loop) bool { return conflict(l, last) }); want != (races != nil) {
			t.Fatalf("whether it races is %t, but got %+v", want, races)
		}
		for _, r := range races {
			if !last.has(r.Address) || !slices.ContainsFunc(open, func(l loop) bool { return l.Site == r.First.Site && l.has(r.Address) }) {
				t.Fatalf("%+v is no race", r)
			}
		}
	})
}

// conflict applies the rules to two loops with nothing between them.
func conflict(a, b loop) bool {
	a.Size, b.Size = 1, 1
	return race([]step{a.step, b.step}, 0, 1) && a.sharedByte(b) != 0
}

// Of the words that a stream has put, just those that their owner has observed are known to have arrived.
func TestOnlyObservedElementsHaveArrived(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var races []model.Race
		m := model.New(pes, func(r model.Race) { races = append(races, r) })
		puts := anyElements(t, loop{step: step{1, Record{Kind: Put, Site: 1}}}, 10, 700)
		looks := anyElements(t, loop{step: step{0, Record{Kind: Poll, Site: 2}}}, 1, 10, 700)
		if puts.isSheet && rapid.Bool().Draw(t, "isSeenEarly") {
			m.Announce(1, 1, &Record{Kind: Streams, Flags: Later, Size: 4 * RegionSize})
			looks.replay(m)
			puts.replay(m)
		} else {
			puts.replay(m)
			looks.replay(m)
		}
		at := rapid.SampledFrom(puts.elements).Draw(t, "reset")
		replay(m, []step{{0, Record{Kind: Arrive}}, {0, Record{Kind: Store, Site: 3, Address: at, Size: 1 << puts.shift}}})
		one := loop{shift: puts.shift, elements: []uint64{at}}
		switch isSeen := one.sharedByte(looks) != 0; {
		case !isSeen && races == nil:
			t.Fatal("no race with a put that nobody has seen")
		case isSeen && looks.shift >= puts.shift && races != nil:
			t.Fatalf("got %+v", races)
		}
	})
}

// PE 1 streams its answers, so PE 0 acts on them before PE 1's records say that it has seen PE 0's flag.
func TestAStreamMayAnswerAFlagThatItWatches(t *testing.T) {
	const flag, answer = 0, 8
	for _, watched := range []uint64{flag, RegionSize} {
		var races []model.Race
		m := model.New(pes, func(r model.Race) { races = append(races, r) })
		m.Announce(1, 1, &Record{Kind: Streams, Flags: Later, Target: 0, Size: RegionSize})
		m.Announce(1, 1, &Record{Kind: Streams, Flags: Fetches | Silent, Target: 1, Address: watched, Size: RegionSize})
		raise := step{0, Record{Kind: Put, Target: 1, Address: flag, Size: 8}}
		replay(m, []step{raise, {0, Record{Kind: Observe, Address: answer, Size: 8}}, raise})
		if (races == nil) != (watched == flag) {
			t.Errorf("with a watch at %d, got %+v", watched, races)
		}
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// PE 2 never starts, so no entry is ever over for all.
func TestShadowStaysWithinThreeTimesTheMemory(t *testing.T) {
	const size, words = 4 * RegionSize, 4 * RegionSize / 8
	word := func(pe uint16, kind Kind, i uint64) step {
		return step{pe, Record{Kind: kind, Site: uint32(kind), Address: i * 40503 % words * 8, Size: 8}}
	}
	everyByte := func(pe uint16, kind Kind) loop {
		l := loop{step: step{pe, Record{Kind: kind}}, isSheet: true}
		for at := range uint64(size) {
			l.elements = append(l.elements, at)
		}
		return l
	}
	puts, polls := everyByte(1, Put), everyByte(0, Poll)
	for name, turn := range map[string]func(m *model.Model, i uint64){
		"flags": func(m *model.Model, i uint64) { replay(m, []step{word(1, Put, i), word(0, Observe, i)}) },
		"signals": func(m *model.Model, i uint64) {
			signal := word(1, Update, i)
			signal.Signal = SignalOf(signal.Address)
			replay(m, []step{signal})
		},
		"syncs": func(m *model.Model, i uint64) {
			replay(m, []step{word(1, Put, i)})
			m.Replay(1, 1, []Record{{Kind: Arrive}, {Kind: Leave}})
		},
		"waits for a stream": func(m *model.Model, i uint64) {
			if i == 0 {
				puts.replay(m)
			}
			replay(m, []step{word(0, Observe, i)})
		},
		"polls of a stream": func(m *model.Model, i uint64) {
			if i == 0 {
				puts.replay(m)
				polls.replay(m)
			}
		},
		"sheets": func(m *model.Model, i uint64) {
			if i%16 == 0 {
				at := i * 8 % RegionSize
				loop{step{1, Record{Kind: Read}}, 0, []uint64{at, at + 3*RegionSize}, true}.replay(m)
			}
		},
	} {
		before := liveHeap()
		m := model.New(pes, func(r model.Race) { t.Errorf("%s: got %+v", name, r) })
		for i := range uint64(words) {
			turn(m, i)
		}
		if used := liveHeap() - before; used > 3*size {
			t.Errorf("%s: %d bytes of shadow for %d", name, used, size)
		}
		runtime.KeepAlive(m)
	}
}
