package launch

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/bar"
)

// A screen is the part of a plan that concerns the bar.
type screen struct {
	Mark    bar.Mark // as the keeper's descriptor
	IsTyped bool     // the job's standard input is a terminal
}

// newBar returns nil if the job shows none.
func (k *keeper) newBar() *bar.Bar {
	return bar.New(bar.Config{
		Terminal: os.Stderr, Mark: k.plan.Screen.Mark, IsTyped: k.plan.Screen.IsTyped, IsInPipeline: isPipe(os.Stdout),
		IsForeground: k.isForeground, Claim: k.terminal.claimLine,
	})
}

// isForeground is also true of a terminal that is not the job's own, which has no jobs to tell apart.
func (k *keeper) isForeground() bool {
	group := terminal{unix.Stderr}.foreground()
	return group < 0 || group == k.plan.FrontGroup || group == unix.Getpgrp()
}

// claimLine tells PEs that draw on /dev/tty themselves, as examples/progress does, whether the bar is there.
// It locks the byte of that file whose offset is the job's process group.
func (t terminal) claimLine(isShown bool) {
	lock := unix.Flock_t{Type: unix.F_UNLCK, Start: int64(unix.Getpgrp()), Len: 1}
	if isShown {
		lock.Type = unix.F_RDLCK
	}
	_ = unix.FcntlFlock(uintptr(t.fd), unix.F_OFD_SETLK, &lock) // if it fails, the PEs have no such file either
}

// name is the same for all nodes of a machine that show a bar on one terminal, and empty for a node that shows none.
func (s screen) name(machine string) string {
	var file unix.Stat_t
	if s.Mark == bar.NoMark || unix.Fstat(unix.Stderr, &file) != nil {
		return ""
	}
	return fmt.Sprint(machine, file.Dev, file.Rdev)
}

// isPipe includes sockets, of which some shells make their pipelines.
func isPipe(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

// eraseBar does that for a keeper that is stopped or gone. It does not wait long for a terminal that takes no output.
func (f *front) eraseBar() {
	if f.mark != bar.NoMark {
		isDoneWithin(inBackground(func() { f.mark.Erase(f.stderr) }), abandonedOutput)
	}
}
