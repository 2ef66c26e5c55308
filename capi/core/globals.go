package main

// #include <elf.h>
// #include <sys/auxv.h>
// #include "glue.h"
// static inline const void *loaded_at(struct executable e, Elf64_Addr address) { return (const void *)(e.base + address); }
import "C"

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/core/coll"
)

var word = coll.Element{Width: mem.SizeOf[uint64](), Basic: folds.Uint64}

// goAllocateGlobals returns a block that lasts, and fits the globals of every executable in the job.
//
//export goAllocateGlobals
func goAllocateGlobals(call C.call_t, executable C.struct_executable, file C.struct_globals_file, size C.size_t) (globals C.struct_globals) {
	defer endOnPanic()
	defer pe.SetTools(pe.Tools())
	pe.SetTools(nil) // these collectives are not the program's
	if huge := C.size_t(sys.HugePageSize); huge > 0 && sys.FileLimit() == math.MaxInt {
		size = (size + huge - 1) / huge * huge // the next block could not share a huge page with their file
	}
	if pe.Size() > 1 {
		// The largest of the complements gives the smallest, so one short reduction tells whether any differ.
		own := fingerprint(executable)
		mine, largest := []uint64{uint64(size), own, ^own}, make([]uint64, 3)
		pe.World().Group().Reduce(nameOf(call), coll.Reduce, &word, folds.Max, folds.For(folds.Max, folds.Uint64), mem.Bytes(largest), mem.Bytes(mine))
		size = C.size_t(largest[0])
		if largest[1] != ^largest[2] {
			globals.same_executable = compareExecutables(nameOf(call), own)
		}
	}
	b, err := pe.Alloc(nameOf(call), &core.Request{Size: int(size), Align: sys.PageSize, Zero: true, Lazy: true})
	if err != nil {
		panic(err)
	}
	b.Keep()
	globals.ref = C.uint64_t(b.Ref())
	globals.file_is_mapped = C.bool(mapGlobalsFiles(nameOf(call), file, b))
	if globals.file_is_mapped { // otherwise they are copied into the heap, which has its home
		settleGlobals(executable, b, int(file.size))
	}
	return globals
}

// settleGlobals brings the file of globals to the PE's home, as the program has used it since before it had one.
// It also tells the heap where the program sees the end of that file, which has the bss.
func settleGlobals(executable C.struct_executable, b *core.Block, fileSize int) {
	pageMask := C.Elf64_Addr(sys.PageSize - 1)
	var pages []byte
	for _, segment := range segmentsOf(executable) {
		if segment.p_type == C.PT_LOAD && segment.p_flags&C.PF_W != 0 && segment.p_memsz > 0 {
			start, end := segment.p_vaddr&^pageMask, (segment.p_vaddr+segment.p_memsz+pageMask)&^pageMask
			pages = bytesAt(C.loaded_at(executable, start), end-start)
			pe.Heap().Home().Gather(pages)
		}
	}
	pe.Heap().Overlaid(b.Ref(), fileSize, pages[max(len(pages)-fileSize, 0):]) // constants may come first
}

func segmentsOf(executable C.struct_executable) []C.Elf64_Phdr {
	return unsafe.Slice((*C.Elf64_Phdr)(executable.headers), executable.header_count)
}

// An offer tells the PEs of a host where to find one's file of globals.
type offer struct {
	file   C.struct_globals_file
	thread int // that called shmem_init; the main thread may have ended, and then shows no descriptors
}

func (o offer) path() string { return fmt.Sprintf("/proc/%d/fd/%d", o.thread, o.file.fd) }

// isInReach is false if the program has closed the file, or runs in another container.
func (o offer) isInReach() bool {
	var status unix.Stat_t
	return o.file.size > 0 && unix.Stat(o.path(), &status) == nil && status.Dev == uint64(o.file.device) && status.Ino == uint64(o.file.inode)
}

// mapGlobalsFiles maps each file that all PEs of the host can reach over its owner's copy of b. It reports whether own is one of them.
func mapGlobalsFiles(call string, own C.struct_globals_file, b *core.Block) bool {
	host, offers := pe.Host().Group(), make([]offer, pe.Neighbours().Size)
	host.FixedCollect(call, coll.FixedCollect, &word, mem.Bytes(offers), mem.BytesOf(&offer{own, unix.Gettid()}))
	reached, reachedByAll := make([]uint64, len(offers)), make([]uint64, len(offers))
	for localRank, o := range offers {
		if o.isInReach() {
			reached[localRank] = 1
		}
	}
	host.Reduce(call, coll.Reduce, &word, folds.And, folds.For(folds.And, folds.Uint64), mem.Bytes(reachedByAll), mem.Bytes(reached))
	for localRank, o := range offers {
		if reachedByAll[localRank] == 0 {
			continue
		}
		if err := sys.MapOver(b.In(localRank)[:o.file.size], o.path()); err != nil {
			panic(pe.Faultf(call, "cannot make the globals symmetric: %w", err))
		}
	}
	mapped := reachedByAll[pe.LocalRank(pe.Rank())] != 0
	if mapped {
		mappedFile.Store(new(int(own.fd)))
	}
	return mapped
}

// mappedFile is the descriptor of this PE's file of globals, once that stands in for a part of the heap's.
var mappedFile atomic.Pointer[int]

func committedInGlobals() int64 {
	var status unix.Stat_t
	if fd := mappedFile.Load(); fd != nil {
		_ = unix.Fstat(*fd, &status) // if the program has closed it, only huge pages are missed
	}
	return status.Blocks * 512
}

// compareExecutables returns a table, which C may keep, of the PEs whose fingerprint is own.
func compareExecutables(call string, own uint64) *C.bool {
	all := make([]uint64, pe.Size())
	pe.World().Group().FixedCollect(call, coll.FixedCollect, &word, mem.Bytes(all), mem.BytesOf(&own))
	same := make([]bool, len(all))
	for rank, theirs := range all {
		same[rank] = theirs == own
	}
	return (*C.bool)(C.CBytes(mem.Bytes(same)))
}

// fingerprint is the same for copies of an executable, stripped or not, and differs between builds.
func fingerprint(executable C.struct_executable) uint64 {
	segments := segmentsOf(executable)
	sum := sha256.New()
	if id := buildID(executable, segments); id != nil {
		sum.Write(id)
		sum.Write(mem.Bytes(segments))
	} else {
		writeContents(sum, executable, segments)
	}
	return binary.LittleEndian.Uint64(sum.Sum(nil))
}

func loadedBytes(executable C.struct_executable, segment C.Elf64_Phdr) []byte {
	return bytesAt(C.loaded_at(executable, segment.p_vaddr), segment.p_filesz)
}

// buildID returns the linker's own hash of the executable, or nil.
func buildID(executable C.struct_executable, segments []C.Elf64_Phdr) []byte {
	for _, segment := range segments {
		if segment.p_type != C.PT_NOTE {
			continue
		}
		align := max(int(segment.p_align), 4)
		padded := func(n int) int { return (n + align - 1) / align * align }
		for notes := loadedBytes(executable, segment); len(notes) >= C.sizeof_Elf64_Nhdr; {
			note := mem.As[C.Elf64_Nhdr](notes)
			nameEnd := C.sizeof_Elf64_Nhdr + int(note.n_namesz)
			end := padded(nameEnd) + int(note.n_descsz)
			if end > len(notes) {
				break
			}
			if note.n_type == C.NT_GNU_BUILD_ID && string(notes[C.sizeof_Elf64_Nhdr:nameEnd]) == "GNU\x00" {
				return notes[padded(nameEnd):end]
			}
			notes = notes[min(padded(end), len(notes)):]
		}
	}
	return nil
}

// writeContents writes what is loaded of the executable. It prefers the file, as a debugger puts breakpoints in memory.
func writeContents(w io.Writer, executable C.struct_executable, segments []C.Elf64_Phdr) {
	file, err := os.Open("/proc/self/exe")
	if err == nil {
		defer file.Close()
	}
	// With no interpreter, the file is the loader, which was given the program as an argument.
	hasFile := err == nil && C.getauxval(C.AT_BASE) != 0
	for _, segment := range segments {
		var contents io.ReaderAt
		var start int64
		switch {
		case segment.p_type != C.PT_LOAD:
			continue
		case hasFile:
			contents, start = file, int64(segment.p_offset)
		case segment.p_flags&(C.PF_R|C.PF_W) == C.PF_R:
			contents = bytes.NewReader(loadedBytes(executable, segment))
		default:
			continue
		}
		// The file's header says where the symbols are, which stripping changes.
		skip := max(C.sizeof_Elf64_Ehdr-int64(segment.p_offset), 0)
		if _, err := io.Copy(w, io.NewSectionReader(contents, start+skip, max(int64(segment.p_filesz)-skip, 0))); err != nil {
			panic(pe.Faultf("shmem_init", "%w", err))
		}
	}
}
