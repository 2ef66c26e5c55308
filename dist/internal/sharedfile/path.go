package sharedfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// follow returns the end of a chain of symbolic links, which need not exist. It cleans no path, as ".." may come after a link.
func follow(path string) (target string, info fs.FileInfo, err error) {
	for range sys.MostLinks {
		if info, err = os.Lstat(path); errors.Is(err, fs.ErrNotExist) && path != "" {
			return path, nil, nil
		} else if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, info, err
		}
		folder, _ := filepath.Split(path)
		if path, err = os.Readlink(path); err != nil {
			return "", nil, err
		} else if !filepath.IsAbs(path) {
			path = folder + path
		}
	}
	return "", nil, unix.ELOOP
}

// refresh makes this host forget what it has cached about a path, so that it sees what other hosts have done there.
// NFS trusts a cached name, or its absence, for up to a minute, unless it learns that the folder has changed.
// So refresh asks the server about each folder on the way, and about the file. Whoever then uses the path gets any error.
func refresh(path string) {
	rest, links := path, 0
	var folder string // the part of the way that is done, with no link in it
	if !filepath.IsAbs(path) {
		rest = "./" + path
	}
	for rest != "" && links <= sys.MostLinks {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if !isLinkNow(cmp.Or(folder+name, "/")) {
			folder += name + "/"
			continue
		}
		target, _ := os.Readlink(folder + name)
		if filepath.IsAbs(target) {
			folder = ""
		}
		rest, links = target+"/"+rest, links+1
	}
}

// isLinkNow fetches a file's attributes past any cache. With these flags, SMB too forgets that it found no such name.
func isLinkNow(path string) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_FORCE_SYNC|unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_TYPE|unix.STATX_CTIME, &stat)
	return err == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK
}
