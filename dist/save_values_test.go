package dist_test

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

type journal struct {
	At      time.Time
	Tags    []string
	Rows    [][]float32
	Pairs   [][]paddedPair
	Records []savedRecord
}

func journalOf(i int) journal {
	zone := []*time.Location{time.UTC, time.FixedZone("X", -90), must.Get(time.LoadLocation("Asia/Tokyo"))}[i%3]
	return journal{
		time.Unix(int64(i)<<28, int64(i)).In(zone), valuesFrom(0, i, savedNameOf), [][]float32{nil, {}, {float32(i)}},
		[][]paddedPair{valuesFrom(0, i, paddedPairOf), {}}, valuesFrom(0, i, savedRecordOf),
	}
}

// checkJournals compares times as text, since a location's insides depend on its use.
func checkJournals(got, want []journal) {
	check("number of journals", len(got), len(want))
	for i, j := range got {
		check("time", []string{j.At.String(), j.At.Location().String()}, []string{want[i].At.String(), want[i].At.Location().String()})
		j.At = want[i].At
		check("journal", j, want[i])
	}
}

// Every release must open this file. It is what saveJournals writes on one PE.
const nestedValues = "testdata/values.saved"

func saveJournals(pe *shmem.PE, path string) {
	lo, hi := dist.Block(pe.World(), 5)
	byWeight := must.Get(dist.NewMap[float64, journal](pe, nil))
	byWeight.Add(math.Copysign(0, -1), journalOf(2))
	check("Save", dist.Save(pe.World(), path, byWeight, dist.Same(new(journalOf(4))), new(valuesFrom(lo, hi, journalOf))), nil)
}

func TestSaveOfTimesNestedSlicesAndFloatKeys(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 1}.run(t, func(pe *shmem.PE) { saveJournals(pe, path) })
	check("the file is as ever", contentsOf(path) == contentsOf(nestedValues), true)
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		saveJournals(pe, path)
		for _, name := range []string{nestedValues, path} {
			var same journal
			var mine, owned []journal
			byWeight := must.Get(dist.NewMap[float64, journal](pe, nil))
			check("Load", dist.Load(pe.World(), name, byWeight, dist.Same(&same), &mine), nil)
			lo, hi := dist.Block(pe.World(), 5)
			checkJournals(append(mine, same), append(valuesFrom(lo, hi, journalOf), journalOf(4)))
			if dist.Owner(pe, 0.0) == pe.Rank() {
				owned = []journal{journalOf(2)}
			}
			checkJournals(slices.Collect(maps.Values(maps.Collect(byWeight.Local()))), owned)
		}
	})
}

func TestSavedValuesAreAsDocumented(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 1}.run(t, func(pe *shmem.PE) {
		pairs := [][][]paddedPair{nil, {{{}}}}
		copy(mem.Bytes(pairs[1][0]), bytes.Repeat([]byte{7}, 16)) // also its padding
		times := []time.Time{time.Unix(1, 2).UTC(), time.Unix(-1, 0).In(time.FixedZone("X", 60))}
		check("Save", dist.Save(pe.World(), path, dist.Same(&pairs), dist.Same(&[]string{"ab", ""}), &times), nil)
	})
	want := "\x03\x00\x02\x02\x07\x07\x07\x07\x07\x07\x07\x07\x07" + "\x03\x02ab\x00" +
		"\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00" + "\xff\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00\x02\x3c\x00\x00\x00\x01X\x00"
	check("records", contentsOf(path)[40:][:len(want)], want)
}

func TestLoadRefusesANaNKey(t *testing.T) {
	file, path := must.Get(os.ReadFile(nestedValues)), filepath.Join(t.TempDir(), "saved")
	binary.LittleEndian.PutUint64(file[40:], math.Float64bits(math.NaN()))
	reseal(file)
	must.Do(os.WriteFile(path, file, 0o600))
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		m := must.Get(dist.NewMap[float64, journal](pe, nil))
		wantErrorText(dist.Load(pe.World(), path, m, dist.Same(new(journal)), new([]journal)), "the file is damaged: a key holds a NaN")
	})
}
