//go:build guest

// Package guest has the tests that need a kernel of their own. Each boots one with package testguest.
package guest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testguest"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestSaveOnFileServers(t *testing.T) {
	if !testguest.Inside() {
		testguest.Guest{Programs: []string{"../../cmd/farside", "./checkpoints"}}.Rerun(t)
		return
	}
	testjob.Do(t, "./servers.sh")
	all := []string{"nfs4", "nfs3", "smb"}
	for _, test := range []struct {
		name  string
		kinds []string
		run   func(*testing.T, folder)
	}{
		{"ServerGetsWholeFiles", all, serverGetsWholeFiles},
		{"OneHostWithTwoMounts", all, oneHostWithTwoMounts},
		{"LoadFollowsAtOnce", all, loadFollowsAtOnce},
		{"LoneReaderIsNotStale", all, loneReaderIsNotStale},
		{"FullDisk", all, fullDisk},
		{"CreateIsWhole", all, createIsWhole},
		{"KeepsTheACL", all, keepsTheACL},
		{"SparesLiveDrafts", []string{"nfs4", "smb"}, sparesLiveDrafts},
		{"NamedUserSaves", []string{"nfs3"}, namedUserSaves},
		{"OpenFileLosesNoData", []string{"smb"}, openFileLosesNoData},
	} {
		for _, kind := range test.kinds {
			t.Run(kind+"/"+test.name, func(t *testing.T) { test.run(t, newFolder(kind, test.name)) })
		}
	}
}

// A folder has one path on the server's disk, and one on each client.
type folder struct{ disk, a, b string }

// newFolder's files stay. A server may free their room later, which would undo a full disk.
func newFolder(kind, name string) folder {
	f := folder{filepath.Join("/run/disk", kind, name), filepath.Join("/run/a", kind, name), filepath.Join("/run/b", kind, name)}
	must.Do(os.Mkdir(f.disk, 0o777))
	must.Do(os.Chmod(f.disk, 0o777))
	return f
}

// command runs the program with a PE for each path.
func command(t *testing.T, hosts int, action string, n int, paths ...string) *exec.Cmd {
	line := []string{"run", "-n", strconv.Itoa(len(paths)), "--virtual-hosts", strconv.Itoa(hosts), testguest.Program(t, "checkpoints"), action, strconv.Itoa(n)}
	return exec.Command(testguest.Program(t, "farside"), append(line, paths...)...)
}

// onClients runs two PEs on each client, as on two hosts.
func (f folder) onClients(t *testing.T, action string, n int) testjob.Result {
	return testjob.Exec(t, command(t, 2, action, n, f.a, f.a, f.b, f.b))
}

// onServer runs as many PEs past all clients' caches.
func (f folder) onServer(t *testing.T, action string, n int) testjob.Result {
	return testjob.Exec(t, command(t, 1, action, n, f.disk, f.disk, f.disk, f.disk))
}

func (f folder) wantFiles(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, e := range must.Get(os.ReadDir(f.disk)) {
		if !strings.HasPrefix(e.Name(), ".nfs") { // a client's name for a removed file, until it gets round to removing that
			got = append(got, e.Name())
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the server has the files %q, want %q", got, want)
	}
}

const series = 30

func serverGetsWholeFiles(t *testing.T, f folder) {
	f.onClients(t, "save-series", series).Output(t)
	f.onServer(t, "load-series", series).Output(t)
	f.onClients(t, "save-large", 1).Output(t)
	f.onServer(t, "load-large", 1).Output(t)
}

// Containers on one host may share memory, but not a cache.
func oneHostWithTwoMounts(t *testing.T, f folder) {
	testjob.Exec(t, command(t, 1, "save-series", series, f.a, f.b, f.a, f.b)).Output(t)
	f.onServer(t, "load-series", series).Output(t)
}

func loadFollowsAtOnce(t *testing.T, f folder) { f.onClients(t, "cycle", 10).Output(t) }

func loneReaderIsNotStale(t *testing.T, f folder) {
	testjob.Exec(t, command(t, 2, "take-turns", 6, f.a, f.b)).Output(t)
}

// fill writes a file that leaves so many bytes of its disk free.
func fill(t *testing.T, path string, room int64) {
	file := must.Get(os.Create(path))
	defer file.Close()
	if err := syscall.Fallocate(int(file.Fd()), 0, 0, 1<<30); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("want a full disk, got %v", err)
	}
	must.Do(file.Truncate(must.Get(file.Stat()).Size() - room))
	syscall.Sync()
}

// The room runs out in the first member's own data, in what the other host sends, or before the first byte.
func fullDisk(t *testing.T, f folder) {
	f.onClients(t, "save", 1).Output(t)
	filler := filepath.Join(f.disk, "filler")
	for _, room := range []int64{3 << 20, 512 << 10, 0} {
		fill(t, filler, room)
		if r := f.onClients(t, "save-large", 2); r.Status == 0 || !strings.Contains(r.Stderr, "no space left on device") {
			t.Errorf("with room for %d bytes: want a full disk, got %v", room, r)
		}
		must.Do(os.Remove(filler))
		f.wantFiles(t, "saved")
	}
	f.onServer(t, "load", 1).Output(t)
	f.onClients(t, "save-large", 3).Output(t)
	f.onServer(t, "load-large", 3).Output(t)
}

// The room then runs out in the members' own files, or while Close joins those.
func createIsWhole(t *testing.T, f folder) {
	for _, generation := range []int{1, 9} {
		f.onClients(t, "write", generation).Output(t)
		f.onServer(t, "read", generation).Output(t)
	}
	filler := filepath.Join(f.disk, "filler")
	for _, room := range []int64{1 << 20, 6 << 20} {
		fill(t, filler, room)
		r := f.onClients(t, "write", 8)
		must.Do(os.Remove(filler))
		if r.Status == 0 && room > 1<<20 { // the server has freed the members' files piece by piece
			f.onServer(t, "read", 8).Output(t)
		} else if strings.Contains(r.Stderr, "no space left on device") {
			f.onServer(t, "read", 9).Output(t)
		} else {
			t.Errorf("with room for %d bytes: want a full disk, got %v", room, r)
		}
		f.wantFiles(t, "text")
	}
}

func aclOf(t *testing.T, path string) string {
	return testjob.Do(t, "getfacl", "--numeric", "--omit-header", "--absolute-names", "--no-effective", path)
}

// A server may translate an ACL, so this looks only at who may do what.
func keepsTheACL(t *testing.T, f folder) {
	path := testjob.WriteFile(filepath.Join(f.disk, "saved"), "")
	testjob.Do(t, "setfacl", "--set", "u::rw,u:1234:rw,g::-,o::-", path)
	testjob.Do(t, "setfacl", "--default", "--modify", "u:4321:rw", f.disk)
	f.onClients(t, "save", 1).Output(t)
	got := aclOf(t, path)
	for _, entry := range []string{"user:1234:rw-", "mask::rw", "group::---", "other::---"} {
		if !strings.Contains(got, entry) || strings.Contains(got, "4321") {
			t.Fatalf("want %s, and no user 4321, in\n%s", entry, got)
		}
	}
}

// The user can keep neither the owner nor the group. The other named user must not lose by that, nor the new group gain.
func namedUserSaves(t *testing.T, f folder) {
	path := testjob.WriteFile(filepath.Join(f.disk, "saved"), "")
	testjob.Do(t, "setfacl", "--set", "u::rw,u:1234:rw,u:1235:rw,g::rw,o::-", path)
	cmd := command(t, 2, "save", 1, f.a, f.a, f.b)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1234, Gid: 1234}}
	testjob.Exec(t, cmd).Output(t)
	if got, want := aclOf(t, path), "user::rw-\nuser:1234:rw-\nuser:1235:rw-\ngroup::---\nmask::rw-\nother::---\n\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func sparesLiveDrafts(t *testing.T, f folder) {
	live := []string{".farside-save-a", ".farside-save-a.lock", ".farside-save-b", ".farside-save-b.lock"}
	for _, name := range append([]string{".farside-save-killed", ".farside-save-killed.lock"}, live...) {
		testjob.Do(t, "touch", "--date", "2 days ago", filepath.Join(f.disk, name))
	}
	for _, path := range []string{filepath.Join(f.a, live[1]), filepath.Join(f.b, live[3])} {
		lock := must.Get(os.OpenFile(path, os.O_RDWR, 0))
		defer lock.Close()
		must.Do(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
	}
	f.onClients(t, "save", 1).Output(t)
	f.wantFiles(t, append(live, "saved")...)
}

// SMB cannot replace a file that its client has open, and Linux then deletes the file.
func openFileLosesNoData(t *testing.T, f folder) {
	f.onClients(t, "save", 1).Output(t)
	reader := must.Get(os.Open(filepath.Join(f.a, "saved")))
	r := f.onClients(t, "save", 2)
	reader.Close()
	kept := regexp.MustCompile(`cannot replace the file: permission denied; its new version is in (\S+)`).FindStringSubmatch(r.Stderr)
	if kept == nil {
		t.Fatalf("want an error that names the new version, got %v", r)
	}
	if r := f.onClients(t, "load", 1); r.Status != 0 && !strings.Contains(r.Stderr, kept[1]) {
		t.Errorf("want the old version, or an error that names the new one, got %v", r)
	}
	elsewhere := newFolder("smb", "elsewhere")
	testjob.Do(t, "cp", filepath.Join(f.disk, kept[1]), filepath.Join(elsewhere.disk, "saved"))
	elsewhere.onServer(t, "load", 2).Output(t)
	f.onClients(t, "save", 3).Output(t)
	f.wantFiles(t, "saved")
}
