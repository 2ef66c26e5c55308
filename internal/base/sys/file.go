// Package sys wraps what the kernel offers: memory files, futexes, descriptors and the machine's limits.
package sys

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// PageSize is the unit in which memory is mapped and released.
var PageSize = os.Getpagesize()

// A File is shared memory without a name, so nothing of it outlives the
// processes that hold it. Its pages are committed when first touched.
type File struct {
	*os.File
	fd int
}

// CreateFile returns an empty File. The name shows only in /proc.
func CreateFile(name string) (File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return File{}, fmt.Errorf("create shared memory: %w", err)
	}
	// A file that cannot shrink lets processes grow it without taking turns.
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK); err != nil {
		return File{}, errors.Join(fmt.Errorf("seal shared memory: %w", err), unix.Close(fd))
	}
	return File{os.NewFile(uintptr(fd), name), fd}, nil
}

// InheritFile adopts a File that the parent process left open as fd.
func InheritFile(fd int, name string) (File, error) {
	seals, err := unix.FcntlInt(uintptr(fd), unix.F_GET_SEALS, 0)
	if err != nil || seals&unix.F_SEAL_SHRINK == 0 {
		return File{}, fmt.Errorf("descriptor %d is not the job's shared memory; a wrapper may have closed it", fd)
	}
	unix.CloseOnExec(fd)
	return File{os.NewFile(uintptr(fd), name), fd}, nil
}

// FD returns the file's descriptor.
func (f File) FD() int { return f.fd }

// FileLimitName is what messages call FileLimit.
const FileLimitName = "the limit on file size (ulimit -f)"

// FileLimit returns the size to which this process may grow a file, a File too.
func FileLimit() int {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) // fails only for a bad pointer
	return int(min(limit.Cur, math.MaxInt))
}

// Grow makes the file at least size bytes long.
func (f File) Grow(size int) error {
	if limit := FileLimit(); size > limit { // the kernel would refuse with SIGXFSZ
		return fmt.Errorf("shared memory needs %d bytes, and %s is %d", size, FileLimitName, limit)
	}
	err := unix.Ftruncate(f.fd, int64(size))
	if err != nil && !errors.Is(err, unix.EPERM) { // EPERM: already longer
		return fmt.Errorf("grow shared memory to %d bytes: %w", size, err)
	}
	return nil
}

// Discard gives the whole pages within n bytes at offset back to the system,
// and zeroes the rest of that range. The range stays mapped.
func (f File) Discard(offset, n int) error {
	const punchHole = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	for {
		err := unix.Fallocate(f.fd, punchHole, int64(offset), int64(n))
		if !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fallocate", err)
		}
	}
}

// Committed returns how many bytes of the file hold memory.
func (f File) Committed() int64 {
	var status unix.Stat_t
	_ = unix.Fstat(f.fd, &status) // fails only for a closed file
	return status.Blocks * 512
}

// NextTouched returns the first offset from the given one on that is in a committed page, or math.MaxInt.
func (f File) NextTouched(offset int) int {
	switch next, err := unix.Seek(f.fd, int64(offset), unix.SEEK_DATA); {
	case errors.Is(err, unix.ENXIO):
		return math.MaxInt
	case err != nil:
		return offset // calling the page touched is slower, but loses nothing
	default:
		return int(next)
	}
}

// Touched yields the start and end of each run of committed pages in mapped, which
// has the file from offset on and starts on a page. Reading anything else would commit it.
func (f File) Touched(mapped []byte, offset int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for lo := 0; lo < len(mapped); {
			if lo = f.NextTouched(offset+lo) - offset; lo >= len(mapped) {
				return
			}
			// SEEK_HOLE would walk on through all the data that follows. The first page counts even if it is in swap.
			end := min(lo+PageSize, len(mapped))
			end += residentPrefix(mapped[end:])
			if !yield(lo, end) {
				return
			}
			lo = end
		}
	}
}
