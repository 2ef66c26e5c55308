package shortage

import (
	"strconv"
	"strings"

	"github.com/farside/farside/internal/base/goruntime/callers"
	"github.com/farside/farside/internal/base/mem"
)

// A Dump finds in the runtime's dump what was being allocated, and by which line. It allocates nothing, and stores no pointer.
//
//	runtime stack:
//	runtime.throw({0x6a1f02?, 0x0?})
//		/usr/lib/go/src/runtime/panic.go:1229 +0x48 fp=...
//	...
//	goroutine 1 gp=0xc000002380 m=0 mp=0x8e6f60 [running]:
//	runtime.mallocgc(0x2540be400, 0x65a1c0, 0x1)
//		/usr/lib/go/src/runtime/malloc.go:1141 +0x11a fp=...
//	main.main()
//		/home/ada/main.go:12 +0x25 fp=...
type Dump struct {
	line        text // so far
	library     text // the folder of Go's standard library
	caller      text // as in "main.go:12"
	size        uint64
	isForStack  bool
	inGoroutine bool
	isComplete  bool
}

// A text drops what does not fit.
type text struct {
	length int
	bytes  [512]byte
}

func (t *text) add(s string)   { t.length += copy(t.bytes[t.length:], s) }
func (t *text) String() string { return mem.String(t.bytes[:t.length]) }

// Add takes the next bytes, and reports whether the rest of the dump has nothing more to tell.
func (d *Dump) Add(data string) (isComplete bool) {
	for data != "" && !d.isComplete {
		part, rest, endsLine := strings.Cut(data, "\n")
		d.line.add(part)
		if endsLine {
			d.read(d.line.String())
			d.line.length = 0
		}
		data = rest
	}
	return d.isComplete
}

func (d *Dump) read(line string) {
	switch {
	case strings.HasPrefix(line, "goroutine "):
		// If a thread of the runtime's own has failed, the first goroutine is a bystander.
		d.inGoroutine = true
		d.isComplete = !strings.Contains(line, "[running")
	case line == "":
		d.isComplete = d.inGoroutine
	case strings.HasPrefix(line, "\t"):
		place, _, _ := strings.Cut(line[1:], " +0x")
		d.readPlace(place)
	case strings.HasPrefix(line, "runtime.copystack("), strings.HasPrefix(line, "runtime.malg"):
		d.isForStack = true
	case strings.HasPrefix(line, "runtime.mallocgc") && d.size == 0:
		_, arguments, _ := strings.Cut(line, "(0x")
		first, _, _ := strings.Cut(arguments, ",")
		d.size = hexadecimal(first)
	}
}

func (d *Dump) readPlace(place string) {
	colon := strings.LastIndexByte(place, ':')
	file := place[:max(colon, 0)]
	if library, isThrow := strings.CutSuffix(file, "runtime/panic.go"); isThrow && d.library.length == 0 {
		d.library.add(library)
	}
	isGos := strings.HasPrefix(file, d.library.String())
	if d.library.length == 0 { // as with -trimpath
		isGos = strings.HasPrefix(file, "runtime/") || strings.HasPrefix(file, "internal/")
	}
	if d.inGoroutine && strings.HasSuffix(file, ".go") && !isGos && !callers.IsOurs(file) {
		place, _, _ = strings.Cut(place[strings.LastIndexByte(file, '/')+1:], " ")
		d.caller.add(place)
		d.isComplete = true
	}
}

// hexadecimal returns zero for a value that the runtime has marked as unsure. Package strconv would allocate an error.
func hexadecimal(digits string) (value uint64) {
	for i := range len(digits) {
		digit := strings.IndexByte("0123456789abcdef", digits[i])
		if digit < 0 {
			return 0
		}
		value = value<<4 | uint64(digit)
	}
	return value
}

// HasLine reports whether the program itself asked for the memory.
func (d *Dump) HasLine() bool { return d.caller.length > 0 }

// AppendCause appends a phrase such as "out of memory: asked for 800 bytes (main.go:12)". Only a Go program has lines to cite.
func (d *Dump) AppendCause(b []byte, citesLine bool) []byte {
	b = append(b, "out of memory"...)
	if d.isForStack {
		b = append(b, " for a goroutine's stack"...)
	} else if d.size > 0 {
		b = append(strconv.AppendUint(append(b, ": asked for "...), d.size, 10), " bytes"...)
	}
	if citesLine && d.HasLine() {
		b = append(append(append(b, " ("...), d.caller.String()...), ')')
	}
	return b
}
