package bar

import (
	"encoding/binary"
	"os"

	"golang.org/x/sys/unix"
)

// A place is where on the screen the bar is.
type place uint64

const (
	nowhere place = iota
	// The bar is on the cursor's line, and must make way for each write.
	inLine
	// The bar is on the last row, which does not scroll. So it is out of the way of writers that know nothing of it.
	belowText
)

// What terminals since the VT100 understand.
const (
	saveCursor, restoreCursor = "\x1b7", "\x1b8"
	eraseRight, eraseBelow    = "\x1b[K", "\x1b[J"
	scrollAll, scrollUpTo     = "\x1b[r", "\x1b[1;%dr" // both move the cursor
	goToRow                   = "\x1b[%d;1H"
	freeRowBelow              = "\x1bD\x1bM" // down, which scrolls on the last row, and up
)

// A Mark says where the bar is, to all processes that share it. So the front can erase the bar of a keeper that is stopped or dead.
// It is an eventfd, which a read sets back to nowhere.
type Mark int

// NoMark goes with a job that shows no bar.
const NoMark Mark = 0

// NewMark returns NoMark unless the file is a terminal that can show a bar.
func NewMark(terminal *os.File) Mark {
	if _, err := sizeOf(terminal); err != nil || os.Getenv("TERM") == "dumb" {
		return NoMark
	}
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return NoMark
	}
	return Mark(fd)
}

// Close lets go of the descriptor.
func (m Mark) Close() {
	if m != NoMark {
		_ = unix.Close(int(m))
	}
}

func (m Mark) set(p place) {
	_, _ = unix.Write(int(m), binary.NativeEndian.AppendUint64(nil, uint64(p)))
}

func (m Mark) take() place {
	var word [8]byte
	if m != NoMark {
		_, _ = unix.Read(int(m), word[:]) // it fails for nowhere
	}
	return place(binary.NativeEndian.Uint64(word[:]))
}

// Erase takes the bar off the terminal, if it is there.
func (m Mark) Erase(terminal *os.File) {
	if p := m.take(); p != nowhere {
		_, _ = terminal.WriteString(p.eraser())
	}
}

func (p place) eraser() string {
	return map[place]string{inLine: "\r" + eraseRight, belowText: saveCursor + scrollAll + restoreCursor + eraseBelow}[p]
}

func sizeOf(terminal *os.File) (unix.Winsize, error) {
	size, err := unix.IoctlGetWinsize(int(terminal.Fd()), unix.TIOCGWINSZ)
	return *size, err
}
