package sys

import (
	"io/fs"
	"syscall"
)

// MostLinks is how many symbolic links Linux follows in one path.
const MostLinks = 40

// A FileID names a file within one kernel. Two mounts that have caches of their own differ in the device.
type FileID struct{ Device, Inode uint64 }

// IDOf returns the name of the file that package os has described.
func IDOf(info fs.FileInfo) FileID {
	status := info.Sys().(*syscall.Stat_t)
	return FileID{status.Dev, status.Ino}
}
