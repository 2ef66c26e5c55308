package launch

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestBacklogIsAQueueOfBoundedMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b backlog
		var model []byte
		take := func(t *rapid.T, n int) {
			var got []byte
			err := b.take(int64(n), func(piece []byte) { got = append(got, piece...) })
			if err != nil || !bytes.Equal(got, model[:n]) {
				t.Fatalf("take(%d) gave other bytes, or %v", n, err)
			}
			model = model[n:]
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				unit := rapid.SampledFrom([]string{"a", "bc\n", "\nd"}).Draw(t, "unit")
				data := bytes.Repeat([]byte(unit), rapid.SampledFrom([]int{1, 100, 21000}).Draw(t, "count"))
				b.add(data)
				model = append(model, data...)
				if err := b.spill(); err != nil {
					t.Fatal(err)
				}
			},
			"take": func(t *rapid.T) { take(t, rapid.IntRange(0, len(model)).Draw(t, "n")) },
			"": func(t *rapid.T) {
				if b.size() != int64(len(model)) || b.wholeLines != int64(bytes.LastIndexByte(model, '\n')+1) || len(b.newest) >= chunkSize {
					t.Fatalf("size %d, whole lines %d, in memory %d; the model has %d", b.size(), b.wholeLines, len(b.newest), len(model))
				}
			},
		})
		take(t, len(model))
		if b.file != nil {
			t.Fatal("an empty backlog keeps its file")
		}
	})
}
