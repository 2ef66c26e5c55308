// Package progress shows how far a long example has come, on a terminal's last line. That never reaches the job's output.
// It is for work other than reading with package dist, for which the launcher shows a bar.
package progress

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/shmem"
)

// A Meter belongs to one PE, and shows nothing unless that is PE 0.
type Meter struct {
	terminal *os.File // nil if there is none
	due      time.Time
	isShown  bool
}

// New returns a meter that stays silent for a second.
func New(pe *shmem.PE) *Meter {
	m := &Meter{due: time.Now().Add(time.Second)}
	if pe.Rank() == 0 {
		m.terminal, _ = os.OpenFile("/dev/tty", os.O_WRONLY, 0) // under a launcher, standard error is a pipe
	}
	return m
}

// Show replaces the line, unless it has just done so, or the launcher's bar is there.
func (m *Meter) Show(format string, args ...any) {
	if m.terminal != nil && time.Now().After(m.due) && !m.isBarShown() {
		fmt.Fprintf(m.terminal, "\r"+format+"\x1b[K", args...)
		m.due, m.isShown = time.Now().Add(time.Second/4), true
	}
}

// While the bar shows, the launcher locks the terminal's byte whose offset is the job's process group.
func (m *Meter) isBarShown() bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(unix.Getpgrp()), Len: 1}
	return unix.FcntlFlock(m.terminal.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// Close clears the line.
func (m *Meter) Close() {
	if m.isShown {
		fmt.Fprint(m.terminal, "\r\x1b[K")
	}
	m.terminal.Close()
}
