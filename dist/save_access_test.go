package dist_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/shmem"
)

func saveNumbers(t *testing.T, path string) {
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) { check("Save", dist.Save(pe.World(), path, &[]int{pe.Rank()}), nil) })
}

// folderWithDefaultACL returns a folder in whose new files user 4321 may read and write.
func folderWithDefaultACL(t *testing.T) string {
	testjob.Need(t, "setfacl", "getfacl")
	folder := t.TempDir()
	if exec.Command("setfacl", "--default", "--modify", "u:4321:rw", folder).Run() != nil {
		testjob.Missing(t, "a temporary folder with ACLs")
	}
	return folder
}

func aclOf(t *testing.T, path string) string {
	return testjob.Do(t, "getfacl", "--numeric", "--omit-header", "--absolute-names", path)
}

func TestSaveKeepsTheACL(t *testing.T) {
	for name, acl := range map[string]string{"named users": "u::rw,u:1234:rw,g::-,g:77:r,o::-", "narrow mask": "u::rw,u:1234:rw,g::r,m::r,o::-", "none": "u::rw,g::rw,o::-"} {
		t.Run(name, func(t *testing.T) {
			path := testjob.WriteFile(filepath.Join(folderWithDefaultACL(t), "saved"), "")
			testjob.Do(t, "setfacl", "--set", acl, path)
			want := aclOf(t, path)
			saveNumbers(t, path)
			if got := aclOf(t, path); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
	}
}

func TestSaveGivesANewFileTheDefaultACL(t *testing.T) {
	folder := folderWithDefaultACL(t)
	must.Get(os.Create(filepath.Join(folder, "other"))).Close()
	saveNumbers(t, filepath.Join(folder, "saved"))
	if got, want := aclOf(t, filepath.Join(folder, "saved")), aclOf(t, filepath.Join(folder, "other")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestSaveKeepsTheUsersAttributes(t *testing.T) {
	path := testjob.WriteFile(filepath.Join(t.TempDir(), "saved"), "")
	attributes := map[string]string{"user.project": "climate", "user.empty": ""}
	for name, value := range attributes {
		if err := unix.Setxattr(path, name, []byte(value), 0); errors.Is(err, errors.ErrUnsupported) {
			testjob.Missing(t, "a temporary folder with extended attributes")
		}
	}
	saveNumbers(t, path)
	for name, want := range attributes {
		value := make([]byte, 100)
		if n, err := unix.Getxattr(path, name, value); err != nil || string(value[:n]) != want {
			t.Errorf("%s: got %q and %v, want %q", name, value[:max(n, 0)], err, want)
		}
	}
}
