package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestPackageWorksAnywhereWithoutGo(t *testing.T) {
	t.Parallel()
	tools := strings.Fields("as cc find grep gzip ld ldd mkdir readelf sh tar")
	testjob.Need(t, tools...)
	testjob.Prefix(t) // so that the test runs again when a source changes
	folder, path := t.TempDir(), t.TempDir()
	for _, tool := range append(tools, "c++", "java", "javac") {
		if found, err := exec.LookPath(tool); err == nil { // if not, the script that needs it skips
			must.Do(os.Symlink(found, filepath.Join(path, tool)))
		}
	}
	testjob.Do(t, "make", "-C", testjob.Checkout(), "package", "PACKAGE_DIR="+folder)
	tarballs := must.Get(filepath.Glob(folder + "/farside-*-linux-*.tar.gz"))
	if len(tarballs) != 1 {
		t.Fatalf("want one tarball, got %q", tarballs)
	}
	runScripts(t, "testdata/package", "PATH="+path, "TARBALL="+tarballs[0], "CHECKOUT="+testjob.Checkout(), "JDK="+testjob.JDK)
}

// Git takes the module's URL to mean this checkout, and so gives its last commit.
// The other modules come from the module cache.
func TestGoInstallFromGit(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "git")
	if _, err := os.Stat(testjob.Checkout() + "/.git"); err != nil {
		testjob.Missing(t, "the checkout's git repository")
	}
	const module = "github.com/farside/farside"
	folder := t.TempDir()
	downloads := strings.TrimSpace(output(t, exec.Command("go", "env", "GOMODCACHE"))) + "/cache/download"
	install := exec.Command("go", "install", "-trimpath", "-modcacherw", module+"/cmd/farside@HEAD")
	install.Dir = folder
	install.Env = append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+folder, "GOMODCACHE="+folder+"/modules",
		"GOPROXY=file://"+downloads, "GONOPROXY="+module, "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+testjob.Checkout()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	if log, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", install, err, log)
	}
	if got := output(t, exec.Command(folder+"/farside", "run", "-n", "2", "echo", "ok")); got != "ok\nok\n" {
		t.Errorf("got %q", got)
	}
	if got := output(t, exec.Command(folder+"/farside", "--version")); strings.Contains(got, " 0.0.") {
		t.Errorf("find_package(Farside 0.1) would refuse %q", got)
	}
}
