package fileset

import (
	"slices"
	"testing"

	"github.com/farside/farside/dist/internal/plaintext"
)

func TestSharesAreEven(t *testing.T) {
	files := append(slices.Repeat([]File{{Size: 5000}}, 1000), File{Size: 50e6}, File{Size: 1e6, Form: plaintext.Compressed}, File{Size: 2e6, Form: plaintext.UTF16})
	loads := make([]int64, 7)
	for i, share := range Share(files, len(loads), 0) {
		for _, p := range share {
			loads[i] += p.cost() - p.Size + p.End - p.Start
		}
	}
	if slices.Max(loads)-slices.Min(loads) > 3*openCost {
		t.Errorf("the loads are %v", loads)
	}
}

func TestSharesInOrderGoRoundAFileThatCannotBeSplit(t *testing.T) {
	files := []File{{Size: 10e6}, {Size: 25e6, Form: plaintext.Compressed}, {Size: 1, isRepeat: true}, {Size: 20e6}}
	var got [][]int64
	for _, share := range ShareInOrder(files, 4, 0) {
		var megabytes []int64
		for _, p := range share {
			megabytes = append(megabytes, p.Bytes()/1e6)
		}
		got = append(got, megabytes)
	}
	if want := [][]int64{{10}, {25}, {10}, {10}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}
