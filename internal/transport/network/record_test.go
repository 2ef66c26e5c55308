package network

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/outbox"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// target returns a peer whose records are applied to the only PE of a host, which has one arena, and most of that arena.
func target(t testing.TB) (*peer, []byte) {
	j, err := job.Create(1, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.Close() })
	pe := core.New(core.Config{
		Job: j, Backing: heap.InProcess(), RaceTokens: new(sync.Map),
		Hooks: wait.Hooks{Leave: func(job.Ending) { runtime.Goexit() }},
	})
	if err := pe.Init("Init"); err != nil {
		t.Fatal(err)
	}
	block, err := pe.Alloc("Alloc", &core.Request{Size: 1<<20 - 4096, Align: 4096}) // so that it starts an arena of 1 MiB
	if err != nil {
		t.Fatal(err)
	}
	n := &Network{pe: pe, job: j, routes: routes{hosts: [][]int32{{0}}}, mail: mail{unread: make([][]unread, 1)}}
	n.table.Routes = make([]outbox.HostRoute, 1)
	// A closed peer drops its replies.
	return &peer{n: n, state: closed, touched: make([]uint64, 1)}, block.In(0)
}

func atomicRecord(op core.AtomicOp, width uint8, at uint64) []byte {
	return outbox.AppendAtomic(nil, outbox.AtomicCode(uint8(op), width, true), at, 1, 0)
}

// The PE that would follow on this host has its memory from here on.
const absentPE = 1 << 20

var badRecords = map[string][]byte{
	"code 0":                       outbox.AppendHeader(nil, 0, 0),
	"code 15":                      outbox.AppendHeader(nil, 15, 0),
	"invalid atomic 29 of width 8": atomicRecord(outbox.MostOps-1, 8, 0),
	"length 65535":                 outbox.AppendSized(nil, outbox.Put, 0, 65535),
	"2 bytes at 0xfffff, outside":  outbox.AppendPut(nil, absentPE-1, []byte{1, 1}),
	"8 bytes at 0x100008, outside": outbox.AppendPut(outbox.AppendPut(nil, 0, make([]byte, 8)), absentPE+8, []byte("12345678")),
	"at 0x1000000000000, outside":  outbox.AppendPut(nil, 1<<heap.RefOffsetBits, []byte{1}),
	"at 0xffffffffffffff, outside": outbox.AppendSized(nil, outbox.Get, 1<<56-1, 8),
	"8 bytes at 0x100000, outside": atomicRecord(core.AtomicAdd, 8, absentPE),
	"width 8 at 0x4":               atomicRecord(core.AtomicAdd, 8, 4),
	"invalid atomic 12 of width 2": atomicRecord(core.AtomicAddFloat, 2, 0),
	"nothing asked for":            append(outbox.AppendSized(nil, codeReply, 0, 1), 1),
	"unknown state 9":              outbox.AppendHeader(nil, codeState, 9),
	"PE 1 of a host that has 1":    append(outbox.AppendSized(nil, codeMessage, 1, 9), "team idsx"...),
	"PE 7 of a host that has 1":    outbox.AppendHeader(nil, codeStatus, 7),
	"its frame cuts short":         outbox.AppendPut(nil, 8, []byte{7, 8, 9})[:12],
	"a message with no team":       append(outbox.AppendSized(nil, codeMessage, 0, 1), 1),
}

func TestBadRecordsTouchNoMemory(t *testing.T) {
	p, memory := target(t)
	for want, record := range badRecords {
		if err := p.applyAll(record); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		if bytes.Count(memory, []byte{0}) != len(memory) {
			t.Fatalf("%s: memory changed", want)
		}
	}
}

func FuzzRecords(f *testing.F) {
	for _, record := range badRecords {
		f.Add(record)
	}
	f.Add(slices.Concat(atomicRecord(core.AtomicCompareSwap, 8, 16), outbox.AppendSized(nil, codeMessage, 0, 9), []byte("team idsx"),
		outbox.AppendSized(nil, outbox.Get, 64, maxData), outbox.AppendSized(nil, codeReply, 0, 3), []byte{1, 2, 3}))
	p, _ := target(f)
	f.Fuzz(func(t *testing.T, stream []byte) {
		clear(p.n.unread)
		p.dropBatch()
		p.awaited, p.oldest = []outbox.Landing{outbox.LandingAt(make([]byte, 1)), outbox.LandingAt(make([]byte, 2))}, 0
		p.part = heap.Part{}
		if p.applyAll(stream) != nil {
			return
		}
		for size, err := 0, error(nil); len(stream) > 0; stream = stream[size:] {
			if _, size, err = nextRecord(stream); err != nil {
				t.Fatalf("took %v, which has %v", stream, err)
			}
		}
	})
}

func TestEndingsKeepTheirParts(t *testing.T) {
	for _, e := range []job.Ending{{}, {Rank: job.MaxSize - 1, Status: -1, OnPurpose: true}, {Rank: 3, Status: 1<<31 - 1}} {
		if r, _, _ := nextRecord(outbox.AppendHeader(nil, codeEnding, encodeEnding(e))); decodeEnding(r.place) != e {
			t.Errorf("got %v, want %v", decodeEnding(r.place), e)
		}
	}
}
