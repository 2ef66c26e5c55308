package job_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/farside/farside/internal/job"
)

func holdsOnly(b []byte, v byte) bool { return bytes.Count(b, []byte{v}) == len(b) }

func TestPiecesAreZeroedAndNeverShared(t *testing.T) {
	j := newJob(t, 4, 2)
	inGoroutines(4, func(g int) {
		r := rand.New(rand.NewPCG(1, uint64(g)))
		var held [8]struct {
			place job.Place
			size  int
		}
		for range 1500 {
			slot := r.IntN(len(held))
			h, mark := &held[slot], byte(g*len(held)+slot+1)
			if h.place != 0 {
				piece, err := j.Bytes(h.place, h.size)
				if err != nil || !holdsOnly(piece, mark) {
					t.Errorf("the piece at %#x was overwritten (%v)", h.place, err)
					return
				}
				j.Return(h.place, piece)
			}
			h.size = 8 + r.IntN(1<<r.IntN(18))
			place, piece, err := j.Take(h.size)
			if err != nil || place%256 != 0 || len(piece) != h.size || !holdsOnly(piece, 0) {
				t.Errorf("Take(%d) gave %d bytes at %#x (%v), want them zero and aligned", h.size, len(piece), place, err)
				return
			}
			h.place = place
			copy(piece, bytes.Repeat([]byte{mark}, h.size))
		}
	})
	equal(t, "the last record", j.State(3), job.Starting)
}

func TestReturnedPiecesAreReused(t *testing.T) {
	j := newJob(t, 1, 1)
	for _, size := range []int{300, 1 << 20} {
		place, piece, err := j.Take(size)
		equal(t, "Take", err, nil)
		j.Return(place, piece)
		again, _, _ := j.Take(size - 1)
		equal(t, "place", again, place)
	}
}

func TestThePoolGrowsPastItsFirstMapping(t *testing.T) {
	j := newJob(t, 1, 1)
	var end job.Place
	for _, size := range []int{16 << 20, 16 << 20, 100, 128 << 20, 16 << 20} {
		place, piece, err := j.Take(size)
		if err != nil || place < end {
			t.Fatalf("Take(%d) gave %#x (%v), after a piece that ends at %#x", size, place, err, end)
		}
		end, piece[size-1] = place+job.Place(size), 9
		last, err := j.Bytes(end-1, 1)
		if err != nil || last[0] != 9 {
			t.Errorf("the last byte of %d is %v (%v)", size, last, err)
		}
	}
}

func TestAllWhoAskForANameMeet(t *testing.T) {
	const names = 3000 // more than there are buckets
	j := newJob(t, 4, 2)
	var places [4][names]job.Place
	inGoroutines(len(places), func(g int) {
		for name := range places[g] {
			place, err := j.Named(job.Name{uint64(name)}, 100)
			equal(t, "Named", err, nil)
			places[g][name] = place
		}
	})
	taken := map[job.Place]bool{}
	for name, place := range places[0] {
		piece, err := j.Bytes(place, 100)
		if err != nil || !holdsOnly(piece, 0) || taken[place] {
			t.Fatalf("name %d: the piece at %#x is not new (%v)", name, place, err)
		}
		taken[place] = true
		for g := range places {
			equal(t, "place", places[g][name], place)
		}
	}
}
