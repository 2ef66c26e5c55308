package launch

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// descriptors is the file table of a child process: element i is the
// descriptor of ours that becomes the child's number i.
type descriptors []uintptr

const (
	closed = ^uintptr(0)

	// Wrapper scripts may redirect the numbers below this one.
	firstPrivateDescriptor = 10

	// ForkExec rearranges a table through the numbers just above it.
	scratchDescriptors = 16
)

// inheritedDescriptors returns a table that passes on what this process was
// given, such as a shell's 3<file or <(command), under the same numbers.
func inheritedDescriptors() (descriptors, error) {
	open, err := numbersIn("/proc/self/fd")
	if err != nil {
		return nil, err
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return nil, os.NewSyscallError("getrlimit", err)
	}
	var table descriptors
	for _, fd := range open {
		if uint64(fd)+scratchDescriptors >= limit.Cur {
			continue // out of ForkExec's reach, so inherited anyway
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			table.set(fd, uintptr(fd))
		}
	}
	return table, nil
}

func (d *descriptors) set(number int, fd uintptr) {
	for len(*d) <= number {
		*d = append(*d, closed)
	}
	(*d)[number] = fd
}

// add gives fd a free number in the child, and returns it.
func (d *descriptors) add(fd uintptr) int {
	number := firstPrivateDescriptor
	for number < len(*d) && (*d)[number] != closed {
		number++
	}
	d.set(number, fd)
	return number
}

// numbersIn returns the entries of a folder whose names are numbers.
func numbersIn(folder string) ([]int, error) {
	entries, err := os.ReadDir(folder)
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// newPipe returns a blocking pipe that the runtime's poller does not know.
func newPipe() (r, w int, err error) {
	var ends [2]int
	err = unix.Pipe2(ends[:], unix.O_CLOEXEC)
	return ends[0], ends[1], err
}

func closeDescriptor(fd int) { _ = unix.Close(fd) }
