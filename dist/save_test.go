package dist_test

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/base/race"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

type paddedPair struct {
	Small int8
	Large int64
}

type savedRecord struct {
	Flag  bool
	Name  string
	Pairs [2][]paddedPair
	Bytes []byte
	Point complex64
}

func savedRecordOf(i int) savedRecord {
	r := savedRecord{Flag: i%2 == 1, Name: strings.Repeat("é", i%20), Point: complex(float32(i), 1)}
	if i%3 > 0 {
		r.Pairs, r.Bytes = [2][]paddedPair{{}, {{int8(i), int64(-i)}, {1, 2}}}, []byte{byte(i)}
	}
	return r
}

func valuesFrom[T any](start, end int, valueOf func(int) T) (values []T) {
	for i := start; i < end; i++ {
		values = append(values, valueOf(i))
	}
	return values
}

func wantErrorText(err error, text string) {
	if err == nil || !strings.Contains(err.Error(), text) {
		panic(fmt.Sprintf("got %v, want %q", err, text))
	}
}

func namesIn(folder string) (names []string) {
	for _, e := range must.Get(os.ReadDir(folder)) {
		names = append(names, e.Name())
	}
	return names
}

// A snapshot has parts of every kind, whose contents follow from a number.
type snapshot struct {
	numbers []int64
	pairs   []paddedPair
	records []savedRecord
	empties []struct{}
	array   *upc.Array[int32]
	byName  *dist.Map[string, savedRecord]
	byPair  *dist.Map[paddedPair, int]
}

func newSnapshot(pe *shmem.PE, n, blockSize int) *snapshot {
	return &snapshot{array: must.Get(upc.Alloc[int32](pe, n, blockSize)), byName: must.Get(dist.NewMap[string, savedRecord](pe, nil)), byPair: must.Get(dist.NewMap[paddedPair](pe, sum))}
}

func (s *snapshot) parts() []any {
	return []any{&s.numbers, &s.pairs, &s.records, &s.empties, s.array, s.byName, s.byPair}
}

func paddedPairOf(i int) paddedPair { return paddedPair{int8(i), int64(i) << 20} }
func savedNameOf(i int) string      { return fmt.Sprintf("%0*d", i%30, i) }

func (s *snapshot) setSlices(start, end int) {
	s.numbers, s.empties = valuesFrom(start, end, func(i int) int64 { return int64(-i) }), valuesFrom(start, end, func(int) struct{} { return struct{}{} })
	s.pairs, s.records = valuesFrom(start, end, paddedPairOf), valuesFrom(start, end, savedRecordOf)
}

// fill leaves its writes and messages under way.
func (s *snapshot) fill(start, end int) {
	s.setSlices(start, end)
	for i := start; i < end; i++ {
		s.array.Set(i, int32(i+1))
		s.byName.Add(savedNameOf(i), savedRecordOf(i))
		s.byPair.Add(paddedPairOf(i), i)
	}
}

func (s *snapshot) verify(pe *shmem.PE, n, start, end int) {
	var want snapshot
	want.setSlices(start, end)
	check("slices", s.parts()[:4], want.parts()[:4])
	for i, v := range s.array.Owned() {
		check("element", *v, int32(i+1))
	}
	byName, byPair := map[string]savedRecord{}, map[paddedPair]int{}
	for i := range n {
		if dist.Owner(pe, savedNameOf(i)) == pe.Rank() {
			byName[savedNameOf(i)] = savedRecordOf(i)
		}
		if dist.Owner(pe, paddedPairOf(i)) == pe.Rank() {
			byPair[paddedPairOf(i)] = i
		}
	}
	check("map by name", maps.Collect(s.byName.Local()), byName)
	check("map by pair", maps.Collect(s.byPair.Local()), byPair)
}

func evenStart(n, rank, size int) int { return n/size*rank + min(n%size, rank) }

func TestLoadReturnsWhatWasSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	rapid.Check(t, func(t *rapid.T) {
		saver, loader, n := layouts.Draw(t, "saver"), layouts.Draw(t, "loader"), rapid.SampledFrom([]int{0, 1, 7, 100, 3000}).Draw(t, "n")
		cuts := append(rapid.SliceOfN(rapid.IntRange(0, n), saver.Size-1, saver.Size-1).Draw(t, "cuts"), 0, n)
		slices.Sort(cuts)
		blocks := rapid.SliceOfN(rapid.IntRange(-1, 4), 2, 2).Draw(t, "block sizes")
		saver.run(t, func(pe *shmem.PE) {
			s := newSnapshot(pe, n, blocks[0])
			s.fill(cuts[pe.Rank()], cuts[pe.Rank()+1])
			check("Save", dist.Save(pe.World(), path, s.parts()...), nil)
		})
		for _, l := range []layout{saver, loader} {
			l.run(t, func(pe *shmem.PE) {
				s, rank := newSnapshot(pe, n, blocks[1]), pe.Rank()
				s.byName.Add("stale", savedRecord{})
				s.byPair.Add(paddedPairOf(0), 5)
				s.setSlices(3, 5)
				check("Load", dist.Load(pe.World(), path, s.parts()...), nil)
				if l.Size == saver.Size {
					s.verify(pe, n, cuts[rank], cuts[rank+1])
				} else {
					s.verify(pe, n, evenStart(n, rank, l.Size), evenStart(n, rank+1, l.Size))
				}
			})
		}
	})
}

func TestSaveOfManyChunks(t *testing.T) {
	const n = 300_001
	path := filepath.Join(t.TempDir(), "saved")
	for _, size := range []int{2, 3} {
		layout{Size: size, Hosts: 2}.run(t, func(pe *shmem.PE) {
			start, end := evenStart(n, pe.Rank(), size), evenStart(n, pe.Rank()+1, size)
			numbers, names := valuesFrom(start, end, func(i int) int { return i }), valuesFrom(start, end, savedNameOf)
			array, m := must.Get(upc.Alloc[int](pe, n, 1)), must.Get(dist.NewMap[int](pe, sum))
			if size == 2 {
				array.Put(start, numbers)
				for _, i := range numbers {
					m.Add(i, -i)
				}
				check("Save", dist.Save(pe.World(), path, &numbers, &names, array, m), nil)
				return
			}
			var gotNumbers []int
			var gotNames []string
			check("Load", dist.Load(pe.World(), path, &gotNumbers, &gotNames, array, m), nil)
			check("slices and keys", []any{slices.Equal(gotNumbers, numbers), slices.Equal(gotNames, names), m.Len()}, []any{true, true, n})
			for i, v := range array.Owned() {
				check("element", *v, i)
			}
			for key, v := range m.Local() {
				check("value", v, -key)
			}
		})
	}
}

// The lengths lie around that of the pieces in which members send, and there are more senders than one writer takes at once.
func TestSavedFileIsTheSameOnAnyHosts(t *testing.T) {
	lengths := []int{5, 1 << 20, 0, 1<<20 + 1, 3<<20 - 1, 1, 2 << 20, 4097, 1<<20 - 1, 70, 2<<20 + 3, 9}
	folder := t.TempDir()
	var first []byte
	for _, hosts := range []int{1, 2, 5, 12} {
		path := filepath.Join(folder, fmt.Sprint(hosts))
		layout{Size: len(lengths), Hosts: hosts}.run(t, func(pe *shmem.PE) {
			data := make([]byte, lengths[pe.Rank()])
			must.Get(rand.NewChaCha8([32]byte{byte(pe.Rank())}).Read(data))
			rows := [][]byte{data, data[:len(data)/3]}
			check("Save", dist.Save(pe.World(), path, &data, &rows), nil)
			var gotData []byte
			var gotRows [][]byte
			check("Load", dist.Load(pe.World(), path, &gotData, &gotRows), nil)
			check("equal parts", bytes.Equal(gotData, data) && slices.EqualFunc(gotRows, rows, bytes.Equal), true)
		})
		file := must.Get(os.ReadFile(path))
		if first == nil {
			first = file
		} else if !bytes.Equal(file, first) {
			t.Errorf("the file from %d hosts differs from that from one", hosts)
		}
	}
}

func TestSaveOnATeamAcrossHosts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 5, Hosts: 2}.run(t, func(pe *shmem.PE) {
		if team := must.Get(pe.World().SplitStrided(1, 1, 4)); team != nil {
			names := valuesFrom(0, 1000*pe.Rank(), savedNameOf)
			var got []string
			check("Save and Load", []any{dist.Save(team, path, &names), dist.Load(team, path, &got)}, []any{nil, nil})
			check("names", got, names)
		}
	})
}

func TestSaveRefusesWhatWouldNotLoad(t *testing.T) {
	type blank struct{ _ int8 }
	folder := t.TempDir()
	layout{Size: 3, Hosts: 3}.run(t, func(pe *shmem.PE) {
		path, rows := filepath.Join(folder, "saved"), [][]blank{make([]blank, 1<<20)}
		check("Save", dist.Save(pe.World(), path, &rows), nil)
		if pe.Rank() == 2 {
			rows[0] = append(rows[0], blank{})
		}
		wantErrorText(dist.Save(pe.World(), path, &rows), "has 1048577 elements with only blank fields")
		check("Load", dist.Load(pe.World(), path, &rows), nil)
		check("length and files", []any{len(rows[0]), namesIn(folder)}, []any{1 << 20, []string{"saved"}})
	})
}

func TestSaveOfChangingElementsStillLoads(t *testing.T) {
	if race.Enabled {
		return // the race is the point
	}
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		numbers := make([]int64, 1<<18)
		var stop atomic.Bool
		defer stop.Store(true)
		go func() {
			for !stop.Load() {
				atomic.AddInt64(&numbers[1000], 1)
			}
		}()
		for range 10 {
			check("Save", dist.Save(pe.World(), path, &numbers), nil)
			check("Load", dist.Load(pe.World(), path, new([]int64)), nil)
		}
	})
}

func TestLoadPointsToAVersionThatWasKept(t *testing.T) {
	t.Chdir(t.TempDir())
	kept := fmt.Sprintf(".farside-kept-%08x", crc32.Checksum([]byte("saved"), crc32.MakeTable(crc32.Castagnoli)))
	writeText(kept, "")
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		err := dist.Load(pe.World(), "saved", new([]int))
		wantErrorText(err, kept)
		check("a program would start afresh", errors.Is(err, fs.ErrNotExist), false)
	})
}

func TestSaveChecksItsArguments(t *testing.T) {
	folder := t.TempDir()
	layout{Size: 2}.run(t, func(pe *shmem.PE) {
		path, world, numbers := filepath.Join(folder, "saved"), pe.World(), []int{pe.Rank()}
		wantErrorText(dist.Save(world, path, &numbers, numbers), "dist.Save: part 2: []int is not a pointer to a slice, a *upc.Array, a *dist.Map or a dist.Part")
		wantErrorText(dist.Save(world, path, &struct{ *upc.Array[int] }{must.Get(upc.Alloc[int](pe, 1, 1))}), "is not a pointer")
		wantErrorText(dist.Save(world, path, &struct{ *dist.Map[int, int] }{}), "is not a pointer")
		wantErrorText(dist.Save(world, path, new(upc.Array[int])), "is a zero value")
		wantErrorText(dist.Save(world, path, nil), "<nil> is not a pointer")
		wantErrorText(dist.Load(world, path, (*dist.Map[int, int])(nil)), "is nil")
		wantErrorText(dist.Save(world, path, &[]struct{ P *int }{}), ".P is a pointer")
		wantErrorText(dist.Save(world, path, []any{&numbers, &[]uint{}}[pe.Rank()]), "parts differ")
		wantErrorText(dist.Save(world, fmt.Sprint(path, pe.Rank())), "paths differ")
		wantErrorText(dist.Save(world, folder), "not a regular file")
		wantErrorText(dist.Load(world, folder), "not a regular file")
		check("no folder", errors.Is(dist.Save(world, path+"/x"), fs.ErrNotExist), true)
		check("no file", errors.Is(dist.Load(world, path), fs.ErrNotExist), true)
		check("files", namesIn(folder), nil)

		m := must.Get(dist.NewMap[int](pe, sum))
		if team := must.Get(world.SplitStrided(1, 1, 1)); team != nil {
			wantErrorText(dist.Save(team, path, m), "the team must be the world")
			var got []int
			check("on a team", []any{dist.Save(team, path, &numbers), dist.Load(team, path, &got)}, []any{nil, nil})
			check("numbers", got, numbers)
		}
	})
}

func TestSaveKeepsLinksAndPermissions(t *testing.T) {
	folder := t.TempDir()
	link, target := filepath.Join(folder, "link"), filepath.Join(folder, strings.Repeat("t", 255))
	check("Symlink", os.Symlink(filepath.Base(target), link), nil)
	save := func(pe *shmem.PE) { check("Save", dist.Save(pe.World(), link, &[]int{1}), nil) }
	layout{Size: 2}.run(t, save)
	check("Chmod", os.Chmod(target, 0o660), nil)
	layout{Size: 2}.run(t, save)
	check("link", must.Get(os.Readlink(link)), filepath.Base(target))
	check("mode", must.Get(os.Stat(target)).Mode(), 0o660)
}

func TestSaveRemovesOnlyAbandonedDrafts(t *testing.T) {
	folder := t.TempDir()
	for name, age := range map[string]time.Duration{
		".farside-save-live": 48, ".farside-save-live.lock": 48, ".farside-save-killed": 48, ".farside-save-killed.lock": 48,
		".farside-save-old": 48, ".farside-save-recent": 0, "other": 48,
	} {
		f := must.Get(os.Create(filepath.Join(folder, name)))
		defer f.Close()
		check("Chtimes", os.Chtimes(f.Name(), time.Time{}, time.Now().Add(-age*time.Hour)), nil)
		if name == ".farside-save-live.lock" {
			check("Flock", syscall.Flock(int(f.Fd()), syscall.LOCK_EX), nil)
		}
	}
	layout{Size: 1}.run(t, func(pe *shmem.PE) { check("Save", dist.Save(pe.World(), filepath.Join(folder, "saved")), nil) })
	check("files", namesIn(folder), []string{".farside-save-live", ".farside-save-live.lock", ".farside-save-recent", "other", "saved"})
}

func TestLoadRemovesOnlyTheLockOfAFinishedSave(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "saved")
	layout{Size: 2}.run(t, func(pe *shmem.PE) { check("Save", dist.Save(pe.World(), path), nil) })
	own := fmt.Sprintf(".farside-save-%08x-", crc32.Checksum([]byte("saved"), crc32.MakeTable(crc32.Castagnoli)))
	kept := []string{".farside-save-00000000-other.lock", own + "live.lock", own + "unfinished", own + "unfinished.lock"}
	for _, name := range append(kept, own+"finished.lock") {
		f := must.Get(os.Create(filepath.Join(folder, name)))
		defer f.Close()
		if name == own+"live.lock" {
			check("Flock", syscall.Flock(int(f.Fd()), syscall.LOCK_EX), nil)
		}
	}
	layout{Size: 2}.run(t, func(pe *shmem.PE) { check("Load", dist.Load(pe.World(), path), nil) })
	check("files", namesIn(folder), append(kept, "saved"))
}

func BenchmarkSaveAndLoad(b *testing.B) {
	const n = 1 << 21
	path := filepath.Join(b.TempDir(), "saved")
	for kind, partFor := range map[string]func(*shmem.PE) any{
		"numbers": func(*shmem.PE) any { return new(slices.Repeat([]int{1}, 8*n)) },
		"strings": func(*shmem.PE) any { return new(valuesFrom(0, n, savedNameOf)) },
		"map": func(pe *shmem.PE) any {
			m := must.Get(dist.NewMap[int](pe, sum))
			for i := range n {
				m.Add(2*i+pe.Rank(), i)
			}
			return m
		},
	} {
		for _, hosts := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/hosts=%d", kind, hosts), func(b *testing.B) {
				layout{Size: 2, Hosts: hosts}.run(b, func(pe *shmem.PE) {
					part := partFor(pe)
					measure := func(unit string, call func(*shmem.Team, string, ...any) error) {
						dist.Wait(pe)
						start := time.Now()
						for range b.N {
							check(unit, call(pe.World(), path, part), nil)
						}
						if pe.Rank() == 0 {
							b.ReportMetric(float64(must.Get(os.Stat(path)).Size())*float64(b.N)/1e6/time.Since(start).Seconds(), unit)
						}
					}
					measure("saved-MB/s", dist.Save)
					measure("loaded-MB/s", dist.Load)
				})
			})
		}
	}
}
