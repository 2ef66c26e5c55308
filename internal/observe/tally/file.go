package tally

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/scribe"
)

// A file is that of a profile. It is replaced as a whole, so it is valid whenever its writer dies.
type file struct {
	path string      // absolute, as a PE that writes the file may change its directory
	mode fs.FileMode // zero for a new file
}

// createFile starts the profile of a job of so many PEs, with none of them in it.
func createFile(path string, size int) (f file, err error) {
	f.path = scribe.RealPath(path)
	if f.mode, err = claim(path); err == nil {
		empty := profile.NewSum(size).Profile()
		empty.Complete = false
		err = f.replace(empty)
	}
	if err != nil {
		return f, scribe.Profile.CannotWrite(path, err)
	}
	return f, nil
}

// claim returns the permissions that the file is to keep. It refuses one that is read-only, which a rename would not.
func claim(path string) (fs.FileMode, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err = cmp.Or(err, scribe.CheckRegular(path), unix.Access(path, unix.W_OK)); err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}

func (f file) replace(p *profile.Profile) error {
	draft, err := os.Create(filepath.Join(filepath.Dir(f.path), ".farside-profile-"+rand.Text()))
	if err != nil {
		return err
	}
	if f.mode != 0 {
		_ = draft.Chmod(f.mode) // some file systems have no permissions
	}
	if err = cmp.Or(p.Write(draft), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), f.path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}
