package sys

import (
	"errors"
	"fmt"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/mem"
)

const (
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	anonymous = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
)

// Map maps size bytes at offset, at an address that is a multiple of align.
// Offset and size are whole pages. Only what Grow has covered may be touched.
// The memory stays mapped until Unmap or Retire.
func (f File) Map(offset, size, align int) ([]byte, error) {
	slack := max(align-PageSize, 0)
	room, err := unix.MmapPtr(-1, 0, nil, uintptr(size+slack), unix.PROT_NONE, anonymous)
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes of address space (see ulimit -v): %w", size+slack, err)
	}
	all := unsafe.Slice((*byte)(room), size+slack)
	skip := int(-uintptr(room) & uintptr(align-1))
	b := all[skip : skip+size : skip+size]
	if _, err := unix.MmapPtr(f.fd, int64(offset), mem.Pointer(b), uintptr(size), readWrite, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		return nil, errors.Join(fmt.Errorf("map %d bytes of shared memory: %w", size, err), Unmap(all))
	}
	// A core dump reads every page of a mapping, which would commit them all.
	return b, errors.Join(Unmap(all[:skip]), Unmap(all[skip+size:]), unix.Madvise(b, unix.MADV_DONTDUMP))
}

// MapOver replaces b, which is whole pages from Map, with the start of the file at path.
func MapOver(b []byte, path string) error {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open %s: %w", path, err)
	}
	defer unix.Close(fd)
	if _, err := unix.MmapPtr(fd, 0, mem.Pointer(b), uintptr(len(b)), readWrite, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		return fmt.Errorf("map %d bytes of shared memory: %w", len(b), err)
	}
	return unix.Madvise(b, unix.MADV_DONTDUMP)
}

// Unmap gives up the addresses of b, to which nothing may point any more.
func Unmap(b []byte) error {
	if len(b) == 0 {
		return nil
	}
	return unix.MunmapPtr(mem.Pointer(b), uintptr(len(b)))
}

// Retire replaces b with private zero pages. The shared memory is let go,
// while a stale pointer into b stays harmless.
func Retire(b []byte) error {
	_, err := unix.MmapPtr(-1, 0, mem.Pointer(b), uintptr(len(b)), readWrite, anonymous|unix.MAP_FIXED)
	return err
}

// AddressRoom returns how much more this process may map, and whether ulimit -v limits that.
func AddressRoom() (room int, limited bool) {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_AS, &limit) // fails only for a bad pointer
	if limit.Cur > math.MaxInt {
		return math.MaxInt, false
	}
	defer HoldClosedStreams()()
	status, _ := os.ReadFile("/proc/self/status")
	return int(limit.Cur) - Figure(string(status), "VmSize:")<<10, true
}

// Uncommitted returns how much memory it would take to touch every page of b.
func Uncommitted(b []byte) int {
	absent := 0
	for _, state := range residency(b) {
		absent += int(^state & 1)
	}
	return absent * PageSize
}

// residency returns a byte for each page of b, whose lowest bit is set if that is in memory.
func residency(b []byte) []byte {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	lead := int(start) % PageSize
	states := make([]byte, (lead+len(b)+PageSize-1)/PageSize)
	_, _, _ = unix.Syscall(unix.SYS_MINCORE, start-uintptr(lead), uintptr(lead+len(b)), uintptr(unsafe.Pointer(&states[0]))) // if it fails, none is
	return states
}

// residentPrefix returns how many bytes at the start of mapped, which starts on a page, are in memory.
func residentPrefix(mapped []byte) int {
	var states [4096]byte
	known := 0
	for batch := 16; known < len(mapped); batch = min(4*batch, len(states)) { // a short run should cost little
		n := min(batch*PageSize, len(mapped)-known)
		if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapped[known])), uintptr(n), uintptr(unsafe.Pointer(&states))); errno != 0 {
			return known
		}
		for page, state := range states[:(n+PageSize-1)/PageSize] {
			if state&1 == 0 {
				return known + page*PageSize
			}
		}
		known += n
	}
	return known
}
