package model_test

import (
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/observe/check/model"
	. "github.com/farside/farside/internal/observe/check/record"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) {
	testjob.SetFlags("rapid.seed=1", "rapid.checks=2000", "rapid.nofailfile=true")
	m.Run()
}

// A step is one PE's record, or with Arrive a sync of all.
type step struct {
	pe uint16
	Record
}

const pes = 3

func replay(m *model.Model, steps []step) {
	for _, s := range steps {
		if s.Kind != Arrive {
			m.Replay(s.pe, 1, []Record{s.Record})
			continue
		}
		for _, kind := range []Kind{Arrive, Leave} {
			for pe := range uint16(pes) {
				m.Replay(pe, 1, []Record{{Kind: kind}})
			}
		}
	}
}

func judge(steps []step) (races []model.Race) {
	replay(model.New(pes, func(r model.Race) { races = append(races, r) }), steps)
	return races
}

// race applies the rules to two steps by looking at all between them.
func race(steps []step, i, j int) bool {
	a, b, between := steps[i], steps[j], steps[i+1:j]
	writes := func(s step) bool { return s.Kind == Put || s.Kind == Store }
	if a.Kind > Put || b.Kind > Put || a.Target != b.Target || a.Address >= b.Address+b.Size || b.Address >= a.Address+a.Size ||
		!writes(a) && !writes(b) || a.Kind <= Store && b.Kind <= Store && a.pe == b.pe {
		return false
	}
	find := func(kind Kind) int {
		return slices.IndexFunc(between, func(s step) bool { return s.Kind == kind && (kind == Arrive || s.pe == a.pe && s.Context == a.Context) })
	}
	if a.Kind == Put {
		if b.Kind == Put && a.pe == b.pe && a.Context == b.Context && find(Fence) >= 0 {
			return false
		}
		if find(Quiet) < 0 {
			return true
		}
		between = between[find(Quiet):]
	}
	return a.pe != b.pe && find(Arrive) < 0
}

func TestAgreesWithTheRules(t *testing.T) {
	anyLoop := rapid.Custom(func(t *rapid.T) (loop []step) {
		s := step{rapid.Uint16Range(0, pes-1).Draw(t, "pe"), Record{
			Kind:    rapid.SampledFrom([]Kind{Quiet, Arrive, Put, Fence, Quiet, Arrive, Read, Load, Store}).Draw(t, "kind"),
			Site:    rapid.Uint32Range(0, 20).Draw(t, "site"),
			Context: rapid.Uint16Range(0, 1).Draw(t, "context"),
			Target:  rapid.Uint16Range(0, 1).Draw(t, "target"),
			Address: rapid.SampledFrom([]uint64{0, 8, 60, 64, 4000, 4092, 4096, 8000}).Draw(t, "address"),
			Size:    rapid.SampledFrom([]uint64{1, 8, 64, 100, 4096, 9000}).Draw(t, "size"),
		}}
		stride := rapid.SampledFrom([]uint64{16, 8, 60}).Draw(t, "stride")
		for range rapid.SampledFrom([]int{1, 1, 7, 12}).Draw(t, "turns") {
			loop, s.Address = append(loop, s), s.Address+stride
		}
		return loop
	})
	rapid.Check(t, func(t *rapid.T) {
		// The program grows by steps that add no race, so that it gets long. The last may be any.
		var steps, rivals []step
		for _, s := range slices.Concat(rapid.SliceOfN(anyLoop, 1, 60).Draw(t, "loops")...) {
			if rivals != nil {
				steps = steps[:len(steps)-1]
			}
			steps, rivals = append(steps, s), nil
			for i := range len(steps) - 1 {
				if race(steps, i, len(steps)-1) {
					rivals = append(rivals, steps[i])
				}
			}
		}
		races := judge(steps)
		if (rivals != nil) != (len(races) > 0) {
			t.Fatalf("got %+v for %+v", races, steps)
		}
		for _, r := range races {
			if !slices.ContainsFunc(rivals, func(s step) bool { return s.Site == r.First.Site && r.Address-s.Address < s.Size }) {
				t.Fatalf("%+v is no race in %+v", r, steps)
			}
		}
	})
}

func TestNamesWhatIsMissing(t *testing.T) {
	word := func(pe uint16, kind Kind) step { return step{pe, Record{Kind: kind, Target: 1, Size: 8}} }
	for want, steps := range map[model.Lack][]step{
		model.NoOrder:       {word(0, Put), word(2, Put)},
		model.NoFence:       {word(0, Put), word(0, Put)},
		model.NoQuiet:       {word(0, Put), word(0, Arrive), word(1, Read)},
		model.OnlyFence:     {word(0, Put), word(0, Fence), word(0, Read)},
		model.NoQuietLater:  {{0, Record{Kind: Read, Flags: Later, Target: 1, Size: 8}}, word(0, Put)},
		model.UnlikeAtomics: {{0, Record{Kind: Update, Type: 1, Size: 8}}, {1, Record{Kind: Update, Type: 2, Size: 8}}},
	} {
		if races := judge(steps); len(races) != 1 || races[0].Lack != want {
			t.Errorf("want one race that lacks %d, got %+v", want, races)
		}
	}
}

// Each PE sends to every other, with a flag. That takes a dimension for each pair.
func TestManyPEs(t *testing.T) {
	const size = 40
	var races []model.Race
	m := model.New(size, func(r model.Race) { races = append(races, r) })
	for from := range uint16(size) {
		for to := range uint16(size) {
			m.Replay(from, 1, []Record{{Kind: Put, Site: 1, Target: to, Address: 16 * uint64(from), Size: 8}})
			if from != 37 || to != 21 {
				m.Replay(from, 1, []Record{{Kind: Fence}})
			}
			m.Replay(from, 1, []Record{{Kind: Update, Site: 2, Target: to, Address: 16*uint64(from) + 8, Size: 8}})
		}
	}
	for to := range uint16(size) {
		for from := range uint64(size) {
			m.Replay(to, 1, []Record{{Kind: Observe, Target: to, Address: 16*from + 8, Size: 8}})
			m.Replay(to, 1, []Record{{Kind: Read, Site: 3 + uint32(to)*size + uint32(from), Target: to, Address: 16 * from, Size: 8}})
		}
	}
	if len(races) != 1 || races[0].First.Rank != 37 || races[0].Owner != 21 {
		t.Errorf("got %+v", races)
	}
}

func TestScatteredAccessesOfManyRounds(t *testing.T) {
	var steps []step
	for round := range uint64(40) {
		for i := range uint64(10) {
			steps = append(steps, step{0, Record{Kind: Load, Site: uint32(round), Address: i*400 + round*8, Size: 4}})
		}
		steps = append(steps, step{0, Record{Kind: Fence}})
	}
	for at := uint64(0); at < 4096; at += 4 {
		isLoaded := at%8 == 0 && at%400 < 40*8 && at < 4000
		races := judge(append(steps, step{1, Record{Kind: Put, Site: 99, Address: at, Size: 4}}))
		if isLoaded != (len(races) == 1) || isLoaded && (races[0].Address != at || uint64(races[0].First.Site) != at%400/8) {
			t.Fatalf("a put at %d has the races %+v", at, races)
		}
	}
}

func TestMemoryDoesNotGrowWithRounds(t *testing.T) {
	m := model.New(pes, func(r model.Race) { t.Errorf("got %+v", r) })
	heapAfter := func(rounds uint64) uint64 {
		for round := range rounds {
			pe, at := uint16(round%pes), round*40%(1<<14)
			replay(m, []step{
				{pe, Record{Kind: Put, Address: at, Size: 8 + round%200}},
				{pe, Record{Kind: Update, Address: 1 << 20, Size: 8}},
				{pe, Record{Kind: Quiet}},
				{0, Record{Kind: Arrive}},
				{0, Record{Kind: Load, Address: at, Size: 8 + round%300}},
				{0, Record{Kind: Observe, Address: 1 << 20, Size: 8}},
				{0, Record{Kind: Arrive}},
			})
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	if early, late := heapAfter(5000), heapAfter(50000); late > early+256<<10 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}
	runtime.KeepAlive(m)
}

// PE 1 polls, unseen, for a flag that is raised before its first record.
func TestAFlagCountsForAPEThatStartsLate(t *testing.T) {
	start := Record{Kind: CallsOnly}
	put := func(target uint16, address uint64) Record {
		return Record{Kind: Put, Target: target, Address: address, Size: 8}
	}
	const data, flag = 0, 64
	if races := judge([]step{
		{0, start}, {0, put(2, data)}, {0, Record{Kind: Quiet}}, {0, put(1, flag)},
		{1, start}, {1, put(2, data)},
	}); races != nil {
		t.Errorf("got %+v", races)
	}
}
