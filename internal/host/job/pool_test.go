package job_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/farside/farside/internal/host/job"
)

func holdsOnly(b []byte, v byte) bool { return bytes.Count(b, []byte{v}) == len(b) }

func TestPiecesAreZeroedAndNeverShared(t *testing.T) {
	j := newJob(t, 4, 2)
	inGoroutines(4, func(g int) {
		r := rand.New(rand.NewPCG(1, uint64(g)))
		var held [8]struct {
			offset job.Offset
			size   int
		}
		for range 1500 {
			slot := r.IntN(len(held))
			h, mark := &held[slot], byte(g*len(held)+slot+1)
			if h.offset != 0 {
				piece, err := j.Bytes(h.offset, h.size)
				if err != nil || !holdsOnly(piece, mark) {
					t.Errorf("the piece at %#x was overwritten (%v)", h.offset, err)
					return
				}
				j.Return(h.offset, piece)
			}
			h.size = 8 + r.IntN(1<<r.IntN(18))
			offset, piece, err := j.Take(h.size)
			if err != nil || offset%256 != 0 || len(piece) != h.size || !holdsOnly(piece, 0) {
				t.Errorf("Take(%d) gave %d bytes at %#x (%v), want them zero and aligned", h.size, len(piece), offset, err)
				return
			}
			h.offset = offset
			copy(piece, bytes.Repeat([]byte{mark}, h.size))
		}
	})
	equal(t, "the last record", j.State(3), job.Starting)
}

func TestReturnedPiecesAreReused(t *testing.T) {
	j := newJob(t, 1, 1)
	for _, size := range []int{300, 1 << 20} {
		offset, piece, err := j.Take(size)
		equal(t, "Take", err, nil)
		j.Return(offset, piece)
		again, _, _ := j.Take(size - 1)
		equal(t, "place", again, offset)
	}
}

func TestThePoolGrowsPastItsFirstMapping(t *testing.T) {
	j := newJob(t, 1, 1)
	var end job.Offset
	for _, size := range []int{16 << 20, 16 << 20, 100, 128 << 20, 16 << 20} {
		offset, piece, err := j.Take(size)
		if err != nil || offset < end {
			t.Fatalf("Take(%d) gave %#x (%v), after a piece that ends at %#x", size, offset, err, end)
		}
		end, piece[size-1] = offset+job.Offset(size), 9
		last, err := j.Bytes(end-1, 1)
		if err != nil || last[0] != 9 {
			t.Errorf("the last byte of %d is %v (%v)", size, last, err)
		}
	}
}

func TestAllWhoAskForANameMeet(t *testing.T) {
	const names = 3000 // more than there are buckets
	j := newJob(t, 4, 2)
	var offsets [4][names]job.Offset
	inGoroutines(len(offsets), func(g int) {
		for name := range offsets[g] {
			offset, err := j.Named(job.Name{uint64(name)}, 100)
			equal(t, "Named", err, nil)
			offsets[g][name] = offset
		}
	})
	taken := map[job.Offset]bool{}
	for name, offset := range offsets[0] {
		piece, err := j.Bytes(offset, 100)
		if err != nil || !holdsOnly(piece, 0) || taken[offset] {
			t.Fatalf("name %d: the piece at %#x is not new (%v)", name, offset, err)
		}
		taken[offset] = true
		for g := range offsets {
			equal(t, "place", offsets[g][name], offset)
		}
	}
}
