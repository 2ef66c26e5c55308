package dist_test

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

// Every release must open this file, so it is never written again. It is a snapshot of 7 from two PEs, which had 2 and 5.
const firstFormat = "testdata/version1.saved"

func TestLoadOpensTheFirstFormat(t *testing.T) {
	for _, cuts := range [][]int{{0, 7}, {0, 2, 7}, {0, 3, 5, 7}} {
		layout{Size: len(cuts) - 1}.run(t, func(pe *shmem.PE) {
			s := newSnapshot(pe, 7, 2)
			check("Load", dist.Load(pe.World(), firstFormat, s.parts()...), nil)
			s.verify(pe, 7, cuts[pe.Rank()], cuts[pe.Rank()+1])
		})
	}
}

func TestLoadRefusesAndChangesNothing(t *testing.T) {
	whole, path := must.Get(os.ReadFile(firstFormat)), filepath.Join(t.TempDir(), "saved")
	layout{Size: 2}.run(t, func(pe *shmem.PE) {
		s, world := newSnapshot(pe, 7, 1), pe.World()
		s.fill(pe.Rank(), pe.Rank()+1)
		for i, v := range s.array.Owned() {
			*v = int32(-i)
		}
		refuses := func(contents []byte, cause string, parts ...any) {
			pe.Barrier()
			if pe.Rank() == 0 {
				check("WriteFile", os.WriteFile(path, contents, 0o600), nil)
			}
			wantErrorText(dist.Load(world, path, parts...), cause)
		}
		for i := range whole {
			flipped, cause := slices.Clone(whole), "the file is damaged"
			flipped[i] ^= 1 << (i % 8)
			if i < 8 {
				cause = "not one that dist.Save wrote"
			}
			if i < 50 || i%7 == 0 {
				refuses(flipped, cause, s.parts()...)
				refuses(whole[:i], "cut short", s.parts()...)
			}
		}
		refuses(append(slices.Clone(whole), 0), "damaged", s.parts()...)
		later := binary.LittleEndian.AppendUint32(slices.Clone(whole[:8]), 2)
		refuses(binary.LittleEndian.AppendUint32(later, crc32.Checksum(later, crc32.MakeTable(crc32.Castagnoli))), "format version 2", s.parts()...)
		refuses(whole, "the number of parts is 7 in the file, but 1 here", &s.numbers)
		refuses(whole, `part 1 is "slice of int64" in the file, but "slice of uint64" here`, slices.Replace(s.parts(), 0, 1, any(&[]uint64{}))...)
		refuses(whole, `"array of 7 int32" in the file, but "array of 8 int32" here`, slices.Replace(s.parts(), 4, 5, any(must.Get(upc.Alloc[int32](pe, 8, 1))))...)
		for i, v := range s.array.Owned() {
			check("element", *v, int32(-i))
			*v = int32(i + 1)
		}
		s.verify(pe, 2, pe.Rank(), pe.Rank()+1)
	})
}

// reseal corrects what checksums it can find, by docs/dist-format.md alone.
func reseal(file []byte) {
	defer func() { _ = recover() }() // the rest is out of bounds
	le, table := binary.LittleEndian, crc32.MakeTable(crc32.Castagnoli)
	le.PutUint32(file[12:], crc32.Checksum(file[:12], table))
	index, data := file[le.Uint64(file[16:]):], file[40:]
	defer func() {
		le.PutUint64(file[24:], uint64(len(index)))
		le.PutUint32(file[32:], crc32.Checksum(index, table))
		le.PutUint32(file[36:], crc32.Checksum(file[16:36], table))
	}()
	for rest := index[8:]; len(rest) > 0; {
		rest = rest[4+le.Uint32(rest):]
		chunks := le.Uint64(rest)
		for rest = rest[8:]; chunks > 0; chunks-- {
			le.PutUint32(rest[20:], crc32.Checksum(data[:le.Uint64(rest)], table))
			data, rest = data[le.Uint64(rest):], rest[24:]
		}
	}
}

func TestLoadedFileIsAsDocumented(t *testing.T) {
	whole := must.Get(os.ReadFile(firstFormat))
	changed, path := slices.Clone(whole), filepath.Join(t.TempDir(), "saved")
	changed[40] = 9
	reseal(changed)
	check("WriteFile", os.WriteFile(path, changed, 0o600), nil)
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		s := newSnapshot(pe, 7, 1)
		check("Load", dist.Load(pe.World(), path, s.parts()...), nil)
		check("numbers", s.numbers[:2], []int64{9, -1})
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(must.Get(os.ReadFile(firstFormat)), true, uint8(0))
	f.Add(must.Get(os.ReadFile(firstFormat)), false, uint8(1))
	path := filepath.Join(f.TempDir(), "saved")
	f.Fuzz(func(t *testing.T, contents []byte, reseals bool, size uint8) {
		contents = slices.Clone(contents)
		if reseals {
			reseal(contents)
		}
		check("WriteFile", os.WriteFile(path, contents, 0o600), nil)
		layout{Size: int(size%3) + 1}.run(t, func(pe *shmem.PE) {
			s := newSnapshot(pe, 7, 1)
			if dist.Load(pe.World(), path, s.parts()...) != nil {
				check("parts", []int{len(s.numbers), len(s.records), s.byName.Len(), int(s.array.At(0))}, []int{0, 0, 0, 0})
			}
		})
	})
}
