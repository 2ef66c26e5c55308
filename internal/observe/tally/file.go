package tally

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/scribe"
)

// A file is the path of a profile. It is replaced as a whole, so it is valid whenever its writer dies.
type file string

// createFile starts the profile of a job of so many PEs, with none of them in it.
func createFile(path string, size int) (file, error) {
	target, err := filepath.Abs(path) // a PE that writes the file may change its directory
	if real, err := filepath.EvalSymlinks(target); err == nil {
		target = real
	}
	if err = cmp.Or(err, scribe.CheckRegular(target)); err == nil {
		empty := profile.NewSum(size).Profile()
		empty.Complete = false
		err = file(target).replace(empty)
	}
	if err != nil {
		return "", scribe.Profile.CannotWrite(path, err)
	}
	return file(target), nil
}

func (f file) replace(p *profile.Profile) error {
	draft, err := os.Create(filepath.Join(filepath.Dir(string(f)), ".farside-profile-"+rand.Text()))
	if err != nil {
		return err
	}
	if err = cmp.Or(p.Write(draft), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), string(f))
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}
