package sys

import (
	"errors"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
)

// HugePageSize is what one entry of the second-lowest level of page tables maps. It is zero where that is too much to be of use.
var HugePageSize = map[int]int{4 << 10: 2 << 20}[PageSize]

// CollapseIfFull has one huge page back b, if all its pages are in memory. It works on a File
// even where the kernel gives those no huge pages by itself.
func CollapseIfFull(b []byte) {
	if residentPrefix(b) == len(b) {
		_ = unix.Madvise(b, unix.MADV_COLLAPSE) // small pages are only slower
	}
}

// CanCollapse reports whether the kernel knows how to, as it does from 6.1 on. It may still refuse.
var CanCollapse = sync.OnceValue(func() bool { return advise(nil, unix.MADV_COLLAPSE) == nil })

// ErrInUse says that a page was being touched, or is held by a device.
var ErrInUse = errors.New("a page is in use")

// Collapse has huge pages back b, which is whole ones of a File. It keeps the contents, and commits all of b.
// After an error, any of them may have been made.
func Collapse(b []byte) error {
	// The kernel makes no huge page where there is no small one. It also takes the memory node from that.
	for at := 0; at < len(b); at += HugePageSize {
		if err := MapIn(b[at:][:PageSize]); err != nil {
			return err
		}
	}
	err := advise(b, unix.MADV_COLLAPSE)
	if errors.Is(err, unix.EAGAIN) {
		return ErrInUse
	}
	return err
}

// MapIn commits b, which is whole pages of a File, and spares this process their faults. It maps many pages at a time.
func MapIn(b []byte) error { return advise(b, unix.MADV_POPULATE_READ) }

// advise keeps its P, as a page fault would. Beside a busy goroutine, it would take 10 ms to get that back.
func advise(b []byte, advice uintptr) error {
	if _, _, errno := unix.RawSyscall(unix.SYS_MADVISE, uintptr(mem.Pointer(b)), uintptr(len(b)), advice); errno != 0 {
		return errno
	}
	return nil
}

// PreferHugePages asks for them in the part of some private memory that they fit.
func PreferHugePages(b []byte) {
	const size = 2 << 20
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % size); len(b) >= skip+size {
		_ = unix.Madvise(b[skip:][:(len(b)-skip)/size*size], unix.MADV_HUGEPAGE) // only speed depends on it
	}
}
