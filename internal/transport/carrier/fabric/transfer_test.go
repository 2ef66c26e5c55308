package fabric

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"golang.org/x/sys/unix"

	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

// The target makes no call. Transfers to the two halves of its memory are under way together.
func TestTransfersMatchPlainCopies(t *testing.T) {
	const half = 3 * MaxTransfers * stageSize / 2
	for seed := range uint64(4) {
		a, b := twoCarriers(t, seed, seed%2 == 0)
		a.mayPin, b.mayPin = int(2+10*seed)*stageSize, 4*half
		l, onB := join(t, a, b, 1)
		memory, model, random := pattern(0, 2*half), pattern(0, 2*half), rand.New(rand.NewPCG(seed, 2))
		key, _ := onB.Expose(memory)
		w := l.Import(key)
		for step := range uint64(40) {
			var got, want [2][]byte
			for i := range 2 {
				size := 1 + random.IntN(half>>random.IntN(20))
				offset := i*half + random.IntN(half-size+1)
				local, move := pattern(step, size), w.Get
				if random.IntN(2) == 0 {
					move = w.Put
					copy(model[offset:], local)
				}
				got[i], want[i] = local, model[offset:][:size]
				ct.Until(t, "room", func() bool {
					n := move(offset, local)
					offset, local = offset+n, local[n:]
					poll(a)
					return len(local) == 0
				})
			}
			ct.Until(t, "the transfers", func() bool { return ct.HasFinished(a, l) })
			if !bytes.Equal(got[0], want[0]) || !bytes.Equal(got[1], want[1]) || !bytes.Equal(memory, model) {
				t.Fatalf("seed %d: wrong bytes after step %d", seed, step)
			}
		}
	}
}

func TestFailedTransferNeverFinishes(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	l, onB := join(t, a, b, 1)
	key, withdraw := onB.Expose(make([]byte, 8))
	w := l.Import(key)
	withdraw()
	w.Get(0, make([]byte, 8))
	ct.Until(t, "the error", func() bool { return ct.HasFinished(a, l) || l.endpoint.Err() != nil })
	if ct.HasFinished(a, l) {
		t.Error("the get passes for finished")
	}
}

func TestPinnedMemoryIsBounded(t *testing.T) {
	const size = 1 << 20
	a, b := twoCarriers(t, 0, true)
	l, _ := join(t, a, b, 1)
	sparse, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	ct.Check(t, err)
	defer func() { ct.Check(t, unix.Munmap(sparse)) }()
	count := func(memory []byte) (exposed int) {
		for key, withdraw := l.Expose(memory); key != nil; key, withdraw = l.Expose(memory) {
			defer withdraw()
			exposed++
		}
		return exposed
	}
	a.mayPin = 1000 * size
	if few, many := count(sparse), count(pattern(0, size)); few != maxWaste/size || many < 900 || many > 1000 {
		t.Errorf("exposed %d MiB of untouched memory, and %d of touched", few, many)
	}
	provider := a.provider.(*mockProvider)
	if provider.registered != 0 || a.mayPin != 1000*size {
		t.Errorf("%d bytes stay registered, and %d more may be", provider.registered, a.mayPin)
	}
	provider.refusesToPin = true
	if count(sparse) != 0 || l.Import([]byte{0, 0, 0, 0}) != nil {
		t.Error("the provider's refusal went unnoticed")
	}
}

// Only Ready's caller wakes those who wait for a transfer.
func TestReadyTellsOfTransfersThatOtherCallsFinish(t *testing.T) {
	a, b := twoCarriers(t, 0, false)
	l, onB := join(t, a, b, 1)
	key, _ := onB.Expose(make([]byte, 8))
	l.Import(key).Get(0, make([]byte, 8))
	ct.Until(t, "the get", func() bool {
		a.Arm()
		started, finished := l.Transfers()
		return finished == started
	})
	for range 100 {
		a.Arm()
	}
	if !a.isRung {
		t.Error("the descriptor asks for no Ready")
	}
	if _, moved := a.Ready(nil, false); !moved {
		t.Error("Ready tells of nothing")
	}
}
