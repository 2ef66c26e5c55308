package halo_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/halo"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

// A pattern is what each PE owns and reads.
type pattern struct {
	firsts   []int
	indices  [][]int
	distinct [][]int
}

// patternFor mixes PEs that own or read nothing with scattered indices and runs, both few and enough to land.
func patternFor(j job) pattern {
	r, p := j.random(-1), pattern{firsts: []int{0}, indices: make([][]int, j.Size)}
	for rank := range j.Size {
		p.firsts = append(p.firsts, p.firsts[rank]+r.IntN([]int{1, 9, 6000, 6000, 90000}[r.IntN(5)]))
	}
	for rank := range j.Size {
		for range r.IntN(4) {
			owner := r.IntN(j.Size)
			lo, n := p.firsts[owner], p.firsts[owner+1]-p.firsts[owner]
			for count, length := r.IntN([]int{5, 5000, n + 1}[r.IntN(3)]), []int{1, 40, 3000, n}[r.IntN(4)]; n > 0 && count > 0; count -= length {
				for i, start := 0, r.IntN(n); i < min(length, count); i++ {
					p.indices[rank] = append(p.indices[rank], lo+(start+i)%n)
				}
			}
		}
		p.distinct = append(p.distinct, slices.Compact(slices.Sorted(slices.Values(p.indices[rank]))))
	}
	return p
}

func TestPlansMatchAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := jobs.Draw(t, "job")
		model := patternFor(j)
		value := func(step, rank, index int) float64 { return 1 / float64(1+step+7*rank+100*index) }
		j.run(t, func(pe *shmem.PE) {
			me, lo, hi := pe.Rank(), model.firsts[pe.Rank()], model.firsts[pe.Rank()+1]
			p := must.Get(halo.NewPlan[float64](pe, hi-lo, model.indices[me]))
			defer p.Free()
			x, own, shared := p.Vector(), j.random(me), j.random(-2)
			expect(len(x), hi-lo+len(p.Ghosts()))
			for step := range 12 {
				for i := range p.Owned() {
					x[i] = value(step, 0, lo+i)
				}
				if shared.IntN(3) > 0 {
					exchangeSomehow(p, own, func() { clear(p.Owned()) })
					for i, index := range model.indices[me] {
						if lo <= index && index < hi {
							expect(int(p.Slots()[i]), index-lo, "an own element's slot")
						} else {
							expect(x[p.Slots()[i]], value(step, 0, index), "a ghost")
						}
					}
					continue
				}
				for i, index := range p.Ghosts() {
					x[hi-lo+i] = value(step, me, index)
				}
				want := slices.Clone(x)
				for rank, indices := range model.distinct {
					for _, index := range indices {
						if rank != me && lo <= index && index < hi {
							want[index-lo] += value(step, rank, index)
						}
					}
				}
				dawdle(own)
				halo.Fold(p, shmem.OpSum)
				expect(slices.Equal(x, want), true, "the fold of step", step)
			}
		})
	})
}

// foldsAsReduce has every PE read PE 0's only element.
func foldsAsReduce[T shmem.Number](pe *shmem.PE, values [3]T, ops ...shmem.Op) {
	p := must.Get(halo.NewPlan[T](pe, 1-min(pe.Rank(), 1), []int{0}))
	defer p.Free()
	for _, op := range ops {
		p.Vector()[0] = values[pe.Rank()]
		halo.Fold(p, op)
		p.Exchange()
		expect(p.Vector()[0], shmem.ReduceValue(pe.World(), op, values[pe.Rank()]), op)
	}
}

func TestFoldHasEveryOperationOfReduce(t *testing.T) {
	type celsius float32
	all := []shmem.Op{shmem.OpSum, shmem.OpProd, shmem.OpMin, shmem.OpMax, shmem.OpAnd, shmem.OpOr, shmem.OpXor}
	job{Size: 3}.run(t, func(pe *shmem.PE) {
		foldsAsReduce(pe, [3]int8{7, -3, 110}, all...)
		foldsAsReduce(pe, [3]int16{7, -3, 1110}, all...)
		foldsAsReduce(pe, [3]int32{7, -3, 1 << 30}, all...)
		foldsAsReduce(pe, [3]int{7, -3, 1 << 60}, all...)
		foldsAsReduce(pe, [3]uint8{7, 250, 110}, all...)
		foldsAsReduce(pe, [3]uint16{7, math.MaxUint16, 110}, all...)
		foldsAsReduce(pe, [3]uint32{7, math.MaxUint32, 110}, all...)
		foldsAsReduce(pe, [3]uint{7, math.MaxUint, 110}, all...)
		foldsAsReduce(pe, [3]celsius{0.5, -3, 8}, all[:4]...)
		foldsAsReduce(pe, [3]float64{0.5, -3, 8}, all[:4]...)
		foldsAsReduce(pe, [3]complex64{1i, 2, 3 - 1i}, all[:2]...)
	})
}
