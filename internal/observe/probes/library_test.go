package probes

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func note(probe, arguments string) []byte {
	body := append(make([]byte, 24), "p\x00"+probe+"\x00"+arguments+"\x00"...)
	header, _ := binary.Append(nil, binary.LittleEndian, []uint32{8, uint32(len(body)), 3}) // the type has a fixed size
	return slices.Concat(header, []byte("stapsdt\x00"), body, make([]byte, -len(body)&3))
}

func readNotes(notes []byte) (*Library, error) {
	lib := &Library{sites: map[string]map[string][]site{}}
	return lib, lib.addNotes(notes, binary.LittleEndian, 8)
}

func TestCountsArgumentsOfEverySite(t *testing.T) {
	lib, err := readNotes(slices.Concat(note("a", "8@x0 -4@[sp, 12]"), note("a", "8@%rdi 4@8(%rax,%rbx,4)"), note("a", "")))
	if got := argumentCounts(lib.sites["p"]["a"]); err != nil || !slices.Equal(got, []int{0, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBpftraceReadsLaterArgumentsOnlyWhereItIsSure(t *testing.T) {
	const first = "8@$1 8@$2 8@$3 8@$4 8@$5 8@$6 8@%r10 -4@%eax 8@16(%rsp) "
	lib, _ := readNotes(slices.Concat(note("F__entry", first+"8@%rbx"), note("F__entry", first+"8@%rcx")))
	list := List([]Function{{Name: "F", Arguments: numbered(10)}})
	if _, err := lib.Match(list, "p"); err != nil {
		t.Fatal(err)
	}
	got, err := Bpftrace(list, Target{Library: "/lib.so", Provider: "p"})
	if want := `arg8=0x%lx, arg9=?, arg10=?)\n", tid, arg0, arg1, arg2, arg3, arg4, arg5, reg("r10"), (int64)(int32)reg("ax"));`; !strings.Contains(got, want) {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func FuzzNotes(f *testing.F) {
	whole := note("a", "8@%rdi")
	f.Add(whole)
	f.Add(whole[:30])
	f.Fuzz(func(t *testing.T, notes []byte) {
		if lib, _ := readNotes(notes); len(lib.sites) > len(notes)/47 {
			t.Errorf("%d bytes gave %d providers", len(notes), len(lib.sites))
		}
	})
}
