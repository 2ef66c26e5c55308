package install

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	return testjob.Exec(t, cmd).Output(t)
}

// The makes run at once, on one build folder.
func TestInstallsWhereItIsTold(t *testing.T) {
	t.Parallel()
	testjob.Prefix(t)
	source, root := testjob.Checkout(), t.TempDir()
	relative, err := filepath.Rel(source, root+"/relative")
	if err != nil {
		t.Fatal(err)
	}
	// install returns what make printed, once a program works with what it put in the folder.
	install := func(t *testing.T, folder string, settings ...string) string {
		log := testjob.Do(t, append([]string{"make", "-C", source, "install"}, settings...)...)
		bin, program := filepath.Join(root, folder, "bin"), filepath.Join(t.TempDir(), "ring")
		output(t, exec.Command(bin+"/oshcc", "-o", program, "testdata/common/ring.c"))
		if got := output(t, exec.Command(bin+"/oshrun", "-np", "2", program)); got != "Farside: 2 PEs, got 101\n" {
			t.Errorf("got %q", got)
		}
		return log
	}
	testjob.Parallel(t, "odd name", func(t *testing.T) { install(t, "it's  a, b", "PREFIX="+root+"/it's  a, b") })
	testjob.Parallel(t, "relative, and with no JDK", func(t *testing.T) {
		if log := install(t, "relative", "PREFIX="+relative, "JDK="); !strings.Contains(log, "The Java binding is left out") {
			t.Error(log)
		}
		for _, path := range []string{"bin/oshjavac", "share/java"} {
			if _, err := os.Stat(filepath.Join(root, "relative", path)); err == nil {
				t.Errorf("%s is installed", path)
			}
		}
	})
	testjob.Parallel(t, "beside other libraries", func(t *testing.T) {
		lib := root + "/shared/lib/"
		if err := errors.Join(os.MkdirAll(lib, 0o755), os.Symlink("liboshmem.so.40", lib+"liboshmem.so")); err != nil {
			t.Fatal(err)
		}
		testjob.WriteFile(lib+"libsma.a", "theirs")
		if log := install(t, "shared", "PREFIX="+root+"/shared"); strings.Count(log, "Kept another package's") != 2 {
			t.Error(log)
		}
		if target, err := os.Readlink(lib + "liboshmem.so"); target != "liboshmem.so.40" {
			t.Errorf("the other package's link leads to %q: %v", target, err)
		}
		if _, err := os.Lstat(lib + "libsma.so"); err == nil || textOf(t, lib+"libsma.a") != "theirs" {
			t.Error("the other package's libsma.a is hidden or changed")
		}
	})
	testjob.Parallel(t, "staged", func(t *testing.T) {
		install(t, "the stage/opt/far", "DESTDIR="+root+"/the stage", "PREFIX=/opt/far")
		tapset, err := os.ReadFile(root + "/the stage/opt/far/share/farside/tapset/openshmem.stp")
		if err != nil || !strings.Contains(string(tapset), `process("/opt/far/lib/libfarside.so")`) {
			t.Errorf("want a tapset that names the final library, got %v and %.400s", err, tapset)
		}
	})
}

func TestWarningsAreErrorsOnlyInCI(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "make")
	for ci, want := range map[string]bool{"true": true, "": false} {
		cmd := exec.Command("make", "-n", "-C", testjob.Checkout(), "BUILD="+t.TempDir(), "HOLDS_BUILD_LOCK=1", "CI="+ci)
		if got := strings.Contains(output(t, cmd), "-Werror"); got != want {
			t.Errorf("with CI=%s, -Werror is used: %v", ci, got)
		}
	}
}

// Go rebuilds a package only for the files in its own folder.
func TestGoSeesEveryHeaderOfTheCore(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "cc", testjob.Cgo)
	core := filepath.Join(testjob.Checkout(), "capi", "core")
	watched := output(t, exec.Command("go", "list", "-f", "{{range .HFiles}} {{.}} {{end}}", core))
	for _, header := range strings.Fields(output(t, exec.Command("cc", "-MM", core+"/glue.h"))) {
		if filepath.Ext(header) != ".h" {
			continue
		}
		name := filepath.Base(header)
		used, _ := os.Stat(header)
		seen, _ := os.Stat(filepath.Join(core, name))
		if !os.SameFile(used, seen) || !strings.Contains(watched, " "+name+" ") {
			t.Errorf("capi/core needs a link to %s", header)
		}
	}
}
