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
