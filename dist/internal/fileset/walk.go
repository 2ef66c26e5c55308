package fileset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// A walker gathers the paths of files. It may find one file under several.
type walker struct {
	files   []File
	folders map[sys.FileID]bool // those already entered, so that a loop of links ends
}

// addPath adds what one of the caller's paths stands for.
func (w *walker) addPath(path string) error {
	if _, err := os.Lstat(path); err == nil || !isGlob(path) {
		return w.add(path, true)
	}
	matches, err := expand(path)
	if err != nil {
		return err
	}
	for _, match := range matches {
		if err := w.add(match, false); err != nil {
			return err
		}
	}
	return nil
}

// add takes a pipe or device only if it is named, as one that was merely found might never end.
func (w *walker) add(path string, isNamed bool) error {
	info, err := follow(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return w.addFolder(path, sys.IDOf(info))
	case info.Mode().IsRegular():
		w.files = append(w.files, File{Path: path, isPrivate: isPrivate(path)})
	case isNamed:
		w.files = append(w.files, File{Path: path, IsStream: true, stamp: stamp{FileID: sys.IDOf(info)}})
	}
	return nil
}

func (w *walker) addFolder(path string, id sys.FileID) error {
	if w.folders[id] {
		return nil
	}
	w.folders[id] = true
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		child := join(path, entry.Name())
		if entry.Type().IsRegular() {
			w.files = append(w.files, File{Path: child})
		} else if err := w.add(child, false); err != nil {
			return err
		}
	}
	return nil
}

// isHidden holds for the markers, checksums and unfinished files that tools leave beside data.
// A name like _day=1 is data: Spark and Hive name a partition after its column.
func isHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")
}

// join keeps "link/..", which filepath.Join would drop though it need not lead back.
func join(folder, name string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder + name
	}
	return folder + "/" + name
}

// follow is os.Stat, but says so if a link leads nowhere.
func follow(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, notLink := os.Readlink(path); notLink == nil {
			return nil, fmt.Errorf("%s is a link to %s: %w", path, target, unix.ENOENT)
		}
	}
	return info, err
}

// isPrivate reports whether a path leads through a link in /proc, as /dev/stdin and /dev/fd/3 do.
func isPrivate(path string) bool {
	for range sys.MostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		folder, _ := filepath.Split(path)
		var system unix.Statfs_t
		if unix.Statfs(folder+".", &system) == nil && system.Type == unix.PROC_SUPER_MAGIC {
			return true
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + target
		}
	}
	return false
}
