package sharedfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

const (
	draftPrefix = ".farside-save-"
	lockSuffix  = ".lock"
	// keptPrefix is for a whole draft that could not take its target's place.
	keptPrefix = ".farside-kept-"
	// abandonedAfter spares the recent drafts of other files, since some file systems keep a lock to one host.
	abandonedAfter = time.Hour
)

// A draft is a temporary file that is to replace another. Its maker holds a lock, which tells it from that of a killed run.
//
// The lock is on an empty file beside the draft. On SMB, a lock on the draft would bar the other
// writers, and would have to end before the rename.
type draft struct {
	name, folder, target, keptName string
	inode                          sys.FileID
	lock                           *os.File
	old                            *access // nil if the target is new
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// errNotRegular is for a folder, a device or a pipe.
var errNotRegular = errors.New("not a regular file")

// newDraft makes and opens a draft beside the file that path leads to, and removes abandoned ones there. It is empty, or else made of head.
func newDraft(path string, head *spool) (*draft, *os.File, error) {
	refresh(path)
	target, old, err := follow(path)
	if err != nil {
		return nil, nil, err
	}
	folder, name := filepath.Split(target)
	folder = cmp.Or(folder, "./")
	d, mode := &draft{folder: folder, target: target, keptName: keptNameOf(target)}, fs.FileMode(0o666)
	if old != nil {
		if !old.Mode().IsRegular() {
			return nil, nil, errNotRegular
		}
		if err := unix.Access(target, unix.W_OK); err != nil { // a rename would not ask
			return nil, nil, err
		}
		if d.old, err = accessOf(target, old); err != nil {
			return nil, nil, err
		}
		mode = 0o600
	}
	prefix := draftPrefix + tagOf(name) + "-"
	removeAbandoned(folder, prefix)
	if d.lock, err = newLock(folder + prefix); err != nil {
		return nil, nil, err
	}
	d.name = strings.TrimSuffix(d.lock.Name(), lockSuffix)
	file, err := d.create(mode, head)
	if err != nil {
		d.discard()
		return nil, nil, err
	}
	return d, file, nil
}

// tagOf stands for a file's name in those of its drafts, as the name itself may be too long.
func tagOf(name string) string {
	return fmt.Sprintf("%08x", crc32.Checksum([]byte(name), castagnoli))
}

func keptNameOf(target string) string {
	folder, name := filepath.Split(target)
	return cmp.Or(folder, "./") + keptPrefix + tagOf(name)
}

// rename gives only the cause of a failure, as the draft's name means nothing to the user.
func rename(from, to string) error { return errors.Unwrap(os.Rename(from, to)) }

func (d *draft) create(mode fs.FileMode, head *spool) (*os.File, error) {
	flags := os.O_RDWR | os.O_CREATE | os.O_EXCL
	if head.moveTo(d.name, d.old != nil) {
		flags = os.O_RDWR
	}
	file, err := os.OpenFile(d.name, flags, mode)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	d.inode = sys.IDOf(info)
	return file, nil
}

// newLock makes and locks a file whose path starts with prefix.
func newLock(prefix string) (*os.File, error) {
	for {
		lock, err := os.OpenFile(prefix+rand.Text()+lockSuffix, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
		_ = unix.Flock(int(lock.Fd()), unix.LOCK_EX) // not every file system has locks
		if _, err := os.Lstat(lock.Name()); !errors.Is(err, fs.ErrNotExist) {
			return lock, nil
		}
		lock.Close() // another run took it for abandoned before it was locked
	}
}

// removeAbandoned does what it can. The names of the target's own drafts start with prefix.
func removeAbandoned(folder, prefix string) {
	entries, _ := os.ReadDir(folder)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), draftPrefix) || !e.Type().IsRegular() {
			continue
		}
		if info, err := e.Info(); err == nil && (strings.HasPrefix(e.Name(), prefix) || time.Since(info.ModTime()) >= abandonedAfter) {
			removeUnlessLocked(folder + e.Name())
		}
	}
}

// removeSpentLocks removes what a run leaves that is killed just after its rename: a lock's file with no draft.
// If that was a job's last save, its next run only loads.
func removeSpentLocks(path string) {
	target, _, err := follow(path)
	if err != nil {
		return
	}
	folder, name := filepath.Split(target)
	prefix := draftPrefix + tagOf(name) + "-"
	entries, _ := os.ReadDir(cmp.Or(folder, "./"))
	for _, e := range entries {
		if draft, isLock := strings.CutSuffix(e.Name(), lockSuffix); isLock && strings.HasPrefix(draft, prefix) && e.Type().IsRegular() {
			if _, err := os.Lstat(folder + draft); errors.Is(err, fs.ErrNotExist) {
				removeUnlessLocked(folder + e.Name())
			}
		}
	}
}

// removeUnlessLocked takes a draft or its lock's file. It never opens a draft, which on SMB would make its rename fail.
func removeUnlessLocked(name string) {
	lock, err := os.Open(strings.TrimSuffix(name, lockSuffix) + lockSuffix)
	if err == nil {
		defer lock.Close()
		err = unix.Flock(int(lock.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	}
	if !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, unix.EACCES) { // SMB reports a lock as the latter
		os.Remove(name)
	}
}

// commit gives the draft, which is synced and closed, the target's place, so that this outlasts a crash.
func (d *draft) commit() error {
	err := rename(d.name, d.target)
	if err != nil {
		err = fmt.Errorf("cannot replace the file: %w%s", err, d.keep())
	} else {
		os.Remove(d.keptName)
	}
	d.unlock()
	if err != nil {
		return err
	}
	return syncFolder(d.folder)
}

// keep saves a draft whose rename has failed, and says where. The target may be gone by
// then: Linux's SMB client deletes one that is open, in the vain hope that this helps.
func (d *draft) keep() string {
	name := d.keptName
	if err := rename(d.name, name); errors.Is(err, fs.ErrNotExist) {
		return ""
	} else if err != nil {
		name = d.name
	}
	return "; its new version is in " + name
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	if err == nil || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // not every folder can be synced
	}
	return fmt.Errorf("the new file is in place, but may not outlast a crash: %w", err)
}

// discard removes the draft, which is closed.
func (d *draft) discard() {
	os.Remove(d.name)
	d.unlock()
}

func (d *draft) unlock() {
	d.lock.Close()
	os.Remove(d.lock.Name())
}
