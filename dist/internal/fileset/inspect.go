package fileset

import (
	"fmt"
	"os"

	"github.com/farside/farside/internal/base/sys"
)

// An Inspection finds out whether a host has the files that another host lists, or files of its own under
// the same paths. Reading alone would not show that, as nobody here need be given a piece of those.
type Inspection struct{ found []File }

// Inspect looks at what paths name on this host. It must come before the listing, so that a file which is added meanwhile raises no alarm.
func Inspect(paths []string) Inspection {
	w := walker{folders: map[sys.FileID]bool{}}
	for _, path := range paths {
		_ = w.addPath(path) // a pipe need exist only for the lister, and Compare names any file that is missing
	}
	return Inspection{w.files}
}

// Compare returns an error if this host has a file that is not listed, or lacks or differs in one that is.
// So many hosts share the work of opening the listed files, and this one has the given number among them.
func (in Inspection) Compare(listed []File, number, hosts int) error {
	isListed := make(map[string]bool, len(listed))
	for i := range listed {
		f := &listed[i]
		isListed[f.Path] = true
		if i%hosts != number || f.isForLister() || f.isRepeat {
			continue
		}
		contents, err := f.Open()
		if err != nil {
			return err
		}
		contents.file.close()
	}
	for _, f := range in.found {
		if isListed[f.Path] {
			continue
		}
		if _, err := os.Stat(f.Path); err == nil { // or it was removed before the listing
			return fmt.Errorf("%s is on this host, but not on the first: each host has files of its own there; use a shared file system, or read them with each host's team", f.Path)
		}
	}
	return nil
}
