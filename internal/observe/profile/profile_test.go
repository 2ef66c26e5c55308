package profile_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/tools/must"
)

// The sample is of tests/profile/testdata/program.c. Every later release must read it, so it never changes.
func sample() []byte { return must.Get(os.ReadFile("testdata/version1.json")) }

func TestVersion1Opens(t *testing.T) {
	p := must.Get(profile.Read(bytes.NewReader(sample())))
	barrier := p.Sites[slices.IndexFunc(p.Sites, func(s profile.Site) bool { return s.Call == "shmem_barrier_all" })]
	late := barrier.Late()
	if want := (site.Frame{Function: "main", File: "/src/program.c", Line: 49}); barrier.Stack[0] != want || late[0].Rank != 1 || late[0].By.Round(100*time.Millisecond) != 300*time.Millisecond {
		t.Errorf("the barrier has %+v, and the latecomers %v", barrier, late)
	}
	if p.Size != 3 || !p.Complete || p.PEs[2].Calls != 62014 || p.Received[0] != 328976 || p.Traffic[1] != (profile.Flow{From: 0, To: 1, Calls: 30011, Bytes: 240008}) {
		t.Errorf("got %+v", p)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	changed := func(old, replacement string) string { return strings.Replace(string(sample()), old, replacement, 1) }
	for text, want := range map[string]string{
		string(sample()[:200]): "cut short", `{"traceEvents":[]}`: "no profile",
		changed(`profile":1`, `profile":2`): "version 2", changed(`"pes":3`, `"pes":4`): "do not have 4",
		changed(`"from":0`, `"from":3`): "outside the job", changed(`"time":`, `"time":-`): "impossible totals",
	} {
		if _, err := profile.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample())
	f.Fuzz(func(t *testing.T, text []byte) {
		if p, err := profile.Read(bytes.NewReader(text)); err == nil {
			if err := profile.NewSum(p.Size).Add(p); err != nil {
				t.Error(err)
			}
		}
	})
}

func siteNumbered(i int) site.Site {
	s := site.Site{Call: "shmem_long_sum_reduce", Category: "collective"}
	for range 8 {
		s.Stack = append(s.Stack, site.Frame{Function: strings.Repeat("f", 60), File: strings.Repeat("/folder", 15), Line: i})
	}
	return s
}

func TestSizeIsBounded(t *testing.T) {
	const size, sites, everywhere, large = 10000, 12000, 20, 1e12
	sum := profile.NewSum(size)
	for rank := range size {
		sum.AddPE(profile.PE{Rank: rank, Elapsed: large, Calls: large, Moving: large, Waiting: large, Setup: large})
		for to := rank % 61; to < size; to += 61 { // which reaches every group
			sum.AddTraffic(rank, to, large, large)
		}
	}
	calls := uint64(0)
	for i := range sites {
		s, pes := siteNumbered(i), 10
		if i < everywhere {
			pes = size
		}
		for rank := range pes {
			waited := time.Duration(large - rank)
			sum.AddSite(fmt.Sprint(i), profile.Site{Site: s, Totals: profile.Totals{Calls: 1e9, Bytes: large, Time: waited, Waiting: waited}}.Of(rank))
			calls += 1e9
		}
	}
	var file bytes.Buffer
	must.Do(sum.Profile().Write(&file))
	if file.Len() > 50e6 {
		t.Errorf("the file has %d bytes", file.Len())
	}
	t.Log(file.Len(), "bytes")
	p := must.Get(profile.Read(&file))
	for _, s := range p.Sites {
		calls -= s.Calls
	}
	widest := p.Sites[slices.IndexFunc(p.Sites, func(s profile.Site) bool { return s.PEs == size })]
	if groups := (size + p.Group() - 1) / p.Group(); calls != 0 || len(p.Traffic) != groups*groups || widest.Late()[0].Rank != size-1 {
		t.Errorf("%d calls are lost, there are %d flows, and %v came late", calls, len(p.Traffic), widest.Late())
	}
}
