package sharedfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const posixACL = "system.posix_acl_access"

// aclNames are the extended attributes in which file systems show a file's ACL. SMB does not list its own.
var aclNames = []string{posixACL, "system.nfs4_acl", "system.cifs_acl"}

// An access is who may use a file, and what else a new version takes over from it.
type access struct {
	owner, group int
	mode         fs.FileMode
	// These are extended attributes, by name. An ACL that the file lacks is empty.
	acls, labels map[string][]byte
}

func accessOf(path string, info fs.FileInfo) (*access, error) {
	stat := info.Sys().(*syscall.Stat_t)
	a := &access{int(stat.Uid), int(stat.Gid), info.Mode().Perm(), map[string][]byte{}, map[string][]byte{}}
	listing, _ := readSized(func(b []byte) (int, error) { return unix.Listxattr(path, b) })
	names := strings.Split(string(listing), "\x00")
	for _, name := range aclNames {
		acl, err := attributeOf(path, name)
		if err != nil && slices.Contains(names, name) && !errors.Is(err, unix.ENODATA) && !errors.Is(err, errors.ErrUnsupported) {
			return nil, fmt.Errorf("cannot read the file's ACL: %w", err)
		}
		a.acls[name] = acl
	}
	for _, name := range names {
		// The others vouch for the old contents, or are the file system's own.
		if !strings.HasPrefix(name, "user.") && name != "security.selinux" {
			continue
		}
		if value, err := attributeOf(path, name); err == nil {
			a.labels[name] = value
		}
	}
	return a, nil
}

func attributeOf(path, name string) ([]byte, error) {
	return readSized(func(b []byte) (int, error) { return unix.Getxattr(path, name, b) })
}

// readSized calls a function that gives only the size when it has no buffer.
func readSized(read func([]byte) (int, error)) ([]byte, error) {
	size, err := read(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	b := make([]byte, size)
	if size, err = read(b); err != nil {
		return nil, err
	}
	return b[:size], nil
}

// copyTo gives a private file this access. Only an ACL must be copied: the rest is as far as the user and the file system allow.
func (a *access) copyTo(file *os.File) error {
	for name, value := range a.labels {
		_ = unix.Fsetxattr(int(file.Fd()), name, value, 0)
	}
	if file.Chown(a.owner, a.group) != nil && file.Chown(-1, a.group) != nil {
		a.limitGroup()
	}
	// The ACL goes first, or the mode would wake the entries that the file has from its folder's default ACL.
	refusal := a.copyACLs(file)
	if info, err := file.Stat(); err != nil || info.Mode().Perm() != a.mode { // some servers drop an ACL at any chmod
		_ = file.Chmod(a.mode) // where there are no modes to set, the file stays private
	}
	if refusal != nil {
		refusal = a.copyACLs(file) // a server that takes no ACL may show the mode as one
	}
	return refusal
}

// copyACLs changes only those that differ.
func (a *access) copyACLs(file *os.File) error {
	for name, acl := range a.acls {
		present, _ := attributeOf(file.Name(), name) // file systems have many ways to say that there is none
		var err error
		switch {
		case bytes.Equal(present, acl):
		case len(acl) == 0:
			err = unix.Fremovexattr(int(file.Fd()), name)
		default:
			err = unix.Fsetxattr(int(file.Fd()), name, acl, 0)
		}
		if err != nil {
			return fmt.Errorf("cannot give the new file the old one's ACL: %w", err)
		}
	}
	return nil
}

// limitGroup is for a file that gets another group, which may then do no more than everybody could.
func (a *access) limitGroup() {
	// A POSIX ACL is a header, and then entries of a 16-bit tag, 16 bits of rights and an id.
	const headerSize, entrySize, groupTag = 4, 8, 4
	acl := a.acls[posixACL]
	if len(acl) == 0 {
		a.mode &^= 0o070 &^ (a.mode << 3)
	}
	// With an ACL, the mode's group bits bound the named users too, so they stay.
	for i := headerSize; i+entrySize <= len(acl); i += entrySize {
		if binary.LittleEndian.Uint16(acl[i:]) == groupTag {
			acl[i+2] &= byte(a.mode & 0o007)
		}
	}
}
