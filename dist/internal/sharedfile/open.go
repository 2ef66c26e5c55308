package sharedfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/core/distcore"
)

// Open opens the newest version of a file for reading. It is collective, and fails on all members or on none.
// A file can be replaced at any moment, so the members must still compare what they read.
func Open(c distcore.Call, path string) (file *os.File, size int, err error) {
	// An SMB server lends a file to the first client that opens it, and asks for it back when a second comes. Linux can
	// miss that request while it is still opening the file, and the second then waits for half a minute. So one host goes first.
	goesFirst := isNearFirst(c)
	if goesFirst {
		file, size, err = openNewest(path)
	}
	c.Sync()
	if !goesFirst {
		file, size, err = openNewest(path)
	}
	missing := 0
	if errors.Is(err, fs.ErrNotExist) {
		missing = 1
	}
	if missing = c.Sum(missing); missing > 0 && missing < c.Size() {
		err = ErrNotShared // a program that starts afresh for a missing file must not do so now
	}
	if err := Settle(c, path, err); err != nil {
		if file != nil {
			file.Close()
		}
		return nil, 0, err
	}
	if c.Rank() == 0 {
		removeSpentLocks(path)
	}
	return file, size, nil
}

// isNearFirst reports whether the caller is on the first member's host.
func isNearFirst(c distcore.Call) bool { return c.IsNear(0) }

func openNewest(path string) (*os.File, int, error) {
	refresh(path)
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) // a pipe would wait for a writer
	if err != nil {
		return nil, 0, cmp.Or(pointToKept(path, err), err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	// Linux's SMB client keeps a closed file open for a while, and hands it out again even if it has been
	// replaced by then. It does not once a lock has been used, and this is the most harmless use.
	_ = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
	return file, int(info.Size()), nil
}

// pointToKept returns an error if a file is missing only because a rename failed. A program would
// otherwise start afresh, and its first save would remove the version that was kept.
func pointToKept(path string, failure error) error {
	target, _, err := follow(path)
	if err != nil || !errors.Is(failure, fs.ErrNotExist) {
		return nil
	}
	kept := keptNameOf(target)
	if _, err := os.Lstat(kept); err != nil {
		return nil
	}
	return fmt.Errorf("the file is missing, as its last save could not replace it; rename that save's version, %s, to take its place", kept)
}
