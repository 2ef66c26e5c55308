package shortage_test

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/goruntime/shortage"
)

const dump = `fatal error: out of memory

runtime stack:
runtime.throw({0x6a1f02?, 0x0?})
	/my go/src/runtime/panic.go:1229 +0x48 fp=0x7ffc sp=0x7ffc pc=0x48

goroutine 1 gp=0xc000002380 m=0 mp=0x8e6f60 [running]:
runtime.mallocgcLarge(0x1?, 0x65a1c0?, 0x1)
	/my go/src/runtime/malloc.go:1541 +0x11a fp=0xc0 sp=0xc0 pc=0x41
runtime.mallocgc(0x2540be400, 0x65a1c0, 0x1)
	/my go/src/runtime/malloc.go:1141 +0x11a fp=0xc0 sp=0xc0 pc=0x41
bytes.Repeat(...)
	/my go/src/bytes/bytes.go:650
main.main()
	/my work/main.go:12 +0x25 fp=0xc0 sp=0xc0 pc=0x41

`

func causeOf(pieces ...string) string {
	var d shortage.Dump
	for _, piece := range pieces {
		d.Add(piece)
	}
	return string(d.AppendCause(nil, true))
}

func TestCause(t *testing.T) {
	for text, want := range map[string]string{
		dump: "out of memory: asked for 10000000000 bytes (main.go:12)",
		strings.Replace(dump, "be400,", "be400?,", 1):           "out of memory (main.go:12)",
		strings.Replace(dump, "[running]", "[chan receive]", 1): "out of memory",
	} {
		if got := causeOf(text); got != want {
			t.Errorf("got %q, want %q, from\n%s", got, want, text)
		}
	}
}

func TestDumpAllocatesNothing(t *testing.T) {
	d, line := new(shortage.Dump), make([]byte, 0, 100)
	read := func() {
		*d = shortage.Dump{}
		d.Add(dump)
		d.AppendCause(line, true)
	}
	if n := testing.AllocsPerRun(10, read); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzDumpInPieces(f *testing.F) {
	f.Add(dump[:300], dump[300:])
	f.Fuzz(func(t *testing.T, a, b string) {
		if split, whole := causeOf(a, b), causeOf(a+b); split != whole || strings.Contains(whole, "\n") {
			t.Errorf("%q in pieces, and %q whole", split, whole)
		}
	})
}
