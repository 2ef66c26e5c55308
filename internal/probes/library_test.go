package probes

import (
	"encoding/binary"
	"slices"
	"testing"
)

func note(provider, probe, arguments string) []byte {
	body := append(make([]byte, 24), provider+"\x00"+probe+"\x00"+arguments+"\x00"...)
	header, _ := binary.Append(nil, binary.LittleEndian, []uint32{8, uint32(len(body)), 3}) // the type has a fixed size
	return slices.Concat(header, []byte("stapsdt\x00"), body, make([]byte, -len(body)&3))
}

func readNotes(notes []byte) (*Library, error) {
	lib := &Library{counts: map[string]map[string][]int{}}
	return lib, lib.addNotes(notes, binary.LittleEndian, 8)
}

func TestCountsArgumentsOfEverySite(t *testing.T) {
	lib, err := readNotes(slices.Concat(note("p", "a", "8@x0 -4@[sp, 12]"), note("p", "a", "8@%rdi 4@8(%rax,%rbx,4)"), note("p", "a", "")))
	if got := lib.counts["p"]["a"]; err != nil || !slices.Equal(got, []int{0, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzNotes(f *testing.F) {
	whole := note("p", "a", "8@%rdi")
	f.Add(whole)
	f.Add(whole[:30])
	f.Fuzz(func(t *testing.T, notes []byte) {
		if lib, _ := readNotes(notes); len(lib.counts) > len(notes)/47 {
			t.Errorf("%d bytes gave %d providers", len(notes), len(lib.counts))
		}
	})
}
