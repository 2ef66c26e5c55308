package folds_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/folds"
)

// maxBytes spans several rounds of the widest unrolled loop.
const maxBytes = 416

type pair struct {
	op  folds.Op
	typ folds.Type
}

func (p pair) String() string { return p.op.String() + "/" + p.typ.String() }

func (p pair) valid() bool {
	last := map[folds.Op]folds.Type{
		folds.And: folds.Uint64, folds.Or: folds.Uint64, folds.Xor: folds.Uint64,
		folds.Max: folds.Float64, folds.Min: folds.Float64,
		folds.Sum: folds.Complex128, folds.Prod: folds.Complex128,
	}
	return p.typ >= folds.Int8 && p.typ <= last[p.op]
}

func validPairs() (pairs []pair) {
	for op := folds.And; op <= folds.Prod; op++ {
		for typ := folds.Int8; (pair{op, typ}).valid(); typ++ {
			pairs = append(pairs, pair{op, typ})
		}
	}
	return pairs
}

// eachKernel runs test on this CPU's kernel and the portable one for every pair.
func eachKernel(t *testing.T, test func(*testing.T, pair, folds.Func)) {
	for _, p := range validPairs() {
		t.Run(p.String()+"/fastest", func(t *testing.T) { test(t, p, folds.For(p.op, p.typ)) })
		t.Run(p.String()+"/portable", func(t *testing.T) { test(t, p, folds.Portable(p.op, p.typ)) })
	}
}

// check calls f and compares each element with the model's.
func check(t rapid.TB, p pair, f folds.Func, dst, a, b []byte) {
	t.Helper()
	oldA, oldB := slices.Clone(a), slices.Clone(b)
	f(dst, a, b)
	for i, size := 0, p.typ.Size(); i+size <= len(dst); i += size {
		x, y, got := oldA[i:i+size], oldB[i:i+size], dst[i:i+size]
		if want := model(p.op, p.typ, x, y); !same(p.typ, got, want) {
			t.Fatalf("byte %d of %d: %x %v %x = %x, want %x", i, len(dst), x, p.op, y, got, want)
		}
	}
}

// fill mixes edge values, random bits and floats close enough for sums to round.
func fill(p []byte, t folds.Type, r *rand.Rand) {
	awkward := edges(t)
	for part := range slices.Chunk(p, partSize(t)) {
		switch kind := r.IntN(4); {
		case kind == 0:
			copy(part, awkward[r.IntN(len(awkward))])
		case kind == 1 || t < folds.Float32:
			copy(part, binary.LittleEndian.AppendUint64(nil, r.Uint64()))
		default:
			copy(part, encodeFloats(partSize(t), r.NormFloat64()))
		}
	}
}

func TestKernelsMatchModel(t *testing.T) {
	eachKernel(t, func(t *testing.T, p pair, f folds.Func) {
		rapid.Check(t, func(t *rapid.T) {
			const guard = 32
			n := rapid.IntRange(0, maxBytes).Draw(t, "bytes")
			r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))

			// Three slots, each at any alignment, with guard bytes around them.
			memory := bytes.Repeat([]byte{0xa5}, 3*(n+2*guard)+guard)
			var starts [3]int
			for i := range starts {
				starts[i] = i*(n+2*guard) + guard + rapid.IntRange(0, guard-1).Draw(t, "offset")
				fill(memory[starts[i]:][:n], p.typ, r)
			}
			slots := rapid.SampledFrom([][2]int{{1, 2}, {0, 2}, {1, 0}, {0, 0}, {1, 1}}).Draw(t, "slots of a and b")
			before := slices.Clone(memory)

			// The operands run on to the end of memory: only dst sets the length.
			check(t, p, f, memory[starts[0]:][:n], memory[starts[slots[0]]:], memory[starts[slots[1]]:])

			lo, hi := starts[0], starts[0]+n-n%p.typ.Size()
			if !bytes.Equal(memory[:lo], before[:lo]) || !bytes.Equal(memory[hi:], before[hi:]) {
				t.Fatal("bytes outside the elements of dst changed")
			}
		})
	})
}

func TestEveryPairOfEdgeValuesInEveryLane(t *testing.T) {
	eachKernel(t, func(t *testing.T, p pair, f folds.Func) {
		const n = 48 // a block and a tail
		for _, x := range edges(p.typ) {
			for _, y := range edges(p.typ) {
				check(t, p, f, make([]byte, n), bytes.Repeat(x, n/len(x)), bytes.Repeat(y, n/len(y)))
			}
		}
	})
}

// The model takes all NaNs as one. Here the vector code must keep the same NaN as the loop that follows it.
func TestVectorsAndLoopsKeepTheSameNaN(t *testing.T) {
	for _, p := range validPairs() {
		if p.typ < folds.Float32 {
			continue
		}
		size, r := partSize(p.typ), rand.New(rand.NewPCG(1, 2))
		values := []float64{0, 1, math.Inf(1), math.Float64frombits(0x7ff8 << 48), math.Float64frombits(0xfff8 << 48), math.Float64frombits(0x7ffa << 48)}
		var a, b []byte
		for range 4096 {
			a = append(a, encodeFloats(size, values[r.IntN(len(values))])...)
			b = append(b, encodeFloats(size, values[r.IntN(len(values))])...)
		}
		got, want := make([]byte, len(a)), make([]byte, len(a))
		folds.For(p.op, p.typ)(got, a, b)
		folds.Portable(p.op, p.typ)(want, a, b)
		if !bytes.Equal(got, want) {
			t.Errorf("%v: the kernels differ", p)
		}
	}
}

func TestNoAccessPastTheEnd(t *testing.T) {
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	eachKernel(t, func(t *testing.T, p pair, f folds.Func) {
		r := rand.New(rand.NewPCG(1, 0))
		for n := 0; n <= 160; n += p.typ.Size() {
			last := memory[page-n : page]
			fill(last, p.typ, r)
			check(t, p, f, last, last, last)
		}
	})
}

func TestShortOperandPanics(t *testing.T) {
	eachKernel(t, func(t *testing.T, _ pair, f folds.Func) {
		for _, n := range [][3]int{{16, 15, 16}, {16, 16, 0}, {64, 63, 64}, {64, 64, 32}} {
			want := fmt.Sprintf("kernel: operands of %d and %d bytes cannot fill a result of %d", n[1], n[2], n[0])
			func() {
				defer func() {
					if got := fmt.Sprint(recover()); got != want {
						t.Errorf("panic %q, want %q", got, want)
					}
				}()
				f(make([]byte, n[0]), make([]byte, n[1], 64), make([]byte, n[2], 64))
			}()
		}
	})
}

func TestKernelsDoNotAllocate(t *testing.T) {
	buf := make([]byte, maxBytes+16)
	eachKernel(t, func(t *testing.T, _ pair, f folds.Func) {
		if n := testing.AllocsPerRun(10, func() { f(buf, buf, buf) }); n != 0 {
			t.Errorf("%v allocations per call", n)
		}
	})
}

func TestForKnowsExactlyTheValidPairs(t *testing.T) {
	for i := range 1 << 16 {
		p := pair{folds.Op(i >> 8), folds.Type(i)}
		if got := folds.For(p.op, p.typ) != nil; got != p.valid() {
			t.Errorf("%v: has a kernel: %v, want %v", p, got, p.valid())
		}
	}
}

func TestNamesAndSizes(t *testing.T) {
	if got, want := fmt.Sprint([...]folds.Op{0, 1, 2, 3, 4, 5, 6, 7, 8}), "[Op(0) and or xor max min sum prod Op(8)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	zeros := []any{
		int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0), uint64(0),
		float32(0), float64(0), complex64(0), complex128(0),
	}
	for i, zero := range zeros {
		if typ := folds.Type(i + 1); typ.String() != fmt.Sprintf("%T", zero) || typ.Size() != binary.Size(zero) {
			t.Errorf("got %v of %d bytes, want %T", typ, typ.Size(), zero)
		}
	}
	for _, typ := range []folds.Type{0, 13, 255} {
		if typ.String() != fmt.Sprintf("Type(%d)", typ) || typ.Size() != 0 {
			t.Errorf("type %d is %v of %d bytes, want it unknown", typ, typ, typ.Size())
		}
	}
	if name := folds.Name(); !slices.Contains([]string{"avx2", "neon", "portable"}, name) {
		t.Errorf("Name() = %q", name)
	}
}

func BenchmarkKernels(b *testing.B) {
	for _, p := range validPairs() {
		for _, n := range []int{max(8, p.typ.Size()), 8 << 10, 1 << 20} {
			run := func(name string, f folds.Func) {
				b.Run(fmt.Sprintf("%v/bytes=%d/kernel=%s", p, n, name), func(b *testing.B) {
					// These bytes make normal floats; subnormal ones are slow on some CPUs.
					dst, x, y := make([]byte, n), bytes.Repeat([]byte{0x3f}, n), bytes.Repeat([]byte{0x40}, n)
					b.SetBytes(int64(n))
					for b.Loop() {
						f(dst, x, y)
					}
				})
			}
			run(folds.Name(), folds.For(p.op, p.typ))
			run("portable", folds.Portable(p.op, p.typ))
		}
	}
}
