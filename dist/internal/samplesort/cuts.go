package samplesort

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

const (
	samplesPerCut = 32 // from all members together, in each round
	mostRounds    = 40 // only a comparison that is no order gets this far
)

// A gap lies between two elements of the sorted whole. Equal elements go by member and then index, so a cut can part them.
type gap struct {
	all, mine int // how many elements come before it
}

// A bracket holds the gaps that a cut is known to lie between.
type bracket struct{ low, high gap }

// A sample is an element, known by the gaps on both sides of it.
type sample struct{ before, after gap }

// findCuts returns where each member's run starts in the sorted slice s, and then its length.
// Each round ranks a few elements from within each bracket, which narrows it about sixteenfold.
func (r *sorter[T]) findCuts(s []T) []int {
	brackets := slices.Repeat([]bracket{{high: gap{r.total, len(s)}}}, r.call.Size()+1)
	random := rand.New(rand.NewPCG(uint64(r.call.Rank()), 1))
	for round := range mostRounds {
		var picks []int
		if round == 0 && len(s) > 0 { // these settle it at once if whole slices change places, or none do
			picks = append(picks, 0, len(s)-1)
		}
		isOpen := false
		for member := range brackets {
			switch b := &brackets[member]; r.start(member) {
			case b.low.all:
				b.high = b.low
			case b.high.all:
				b.low = b.high
			default:
				isOpen = true
				stride := max((b.high.all-b.low.all)/samplesPerCut, 1)
				for i := b.low.mine + random.IntN(stride); i < b.high.mine; i += stride {
					picks = append(picks, i)
				}
			}
		}
		if !isOpen {
			break
		}
		samples := r.rank(s, picks)
		for member := range brackets {
			b := &brackets[member]
			i := sort.Search(len(samples), func(i int) bool { return samples[i].before.all >= r.start(member) })
			if i > 0 && samples[i-1].after.all > b.low.all {
				b.low = samples[i-1].after
			}
			if i < len(samples) && samples[i].before.all < b.high.all {
				b.high = samples[i].before
			}
		}
	}
	cuts := make([]int, len(brackets))
	for member := 1; member < len(cuts); member++ {
		cuts[member] = max(cuts[member-1], brackets[member].low.mine)
	}
	return cuts
}

// rank returns the elements that all members have picked, in order.
func (r *sorter[T]) rank(s []T, picks []int) []sample {
	picked := make([]T, len(picks))
	for i, at := range picks {
		picked[i] = s[at]
	}
	var samples []sample
	var counts []int
	for member, theirs := range r.collect(picked) {
		for i, v := range theirs {
			var before, after int
			if member == r.call.Rank() {
				before, after = picks[i], picks[i]+1
			} else {
				before = sort.Search(len(s), func(at int) bool { return cmp.Or(r.Compare(s[at], v), r.call.Rank()-member) > 0 })
				after = before
			}
			samples, counts = append(samples, sample{gap{mine: before}, gap{mine: after}}), append(counts, before)
		}
	}
	shmem.Reduce(r.team, shmem.OpSum, counts, counts)
	for i, n := range counts {
		samples[i].before.all, samples[i].after.all = n, n+1
	}
	slices.SortFunc(samples, func(a, b sample) int { return a.before.all - b.before.all })
	return samples
}

// collect returns every member's slice.
func (r *sorter[T]) collect(mine []T) [][]T {
	lengths, all := distcore.Gather(r.call, len(mine)), make([][]T, r.call.Size())
	for member, encoded := range distcore.Collect(r.call, codec.AppendAll(r.plan, nil, mine)) {
		all[member] = make([]T, lengths[member])
		r.decode(all[member], encoded)
	}
	return all
}
