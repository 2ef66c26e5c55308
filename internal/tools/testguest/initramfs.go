package testguest

import (
	"debug/elf"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

//go:embed init.sh
var initScript []byte

const modprobe = "/sbin/modprobe" // which is not on the PATH of most users

// initramfs returns an archive with all that the guest needs to mount its root, and with the script to run there.
func initramfs(t *testing.T, packages, version, command string) string {
	t.Helper()
	testjob.Need(t, "busybox", modprobe)
	busybox := must.Get(exec.LookPath("busybox"))
	if !isStatic(busybox) {
		testjob.Missing(t, "busybox-static")
	}
	files := map[string][]byte{"init": initScript, "command": []byte(command), "busybox": must.Get(os.ReadFile(busybox))}
	listing := testjob.Do(t, modprobe, "--dirname", packages, "--set-version", version, "--show-depends", "--all", "virtio_pci", "9pnet_virtio", "9p", "overlay")
	var modules []string // in the order in which they load
	for line := range strings.Lines(listing) {
		path, isModule := strings.CutPrefix(strings.TrimSpace(line), "insmod ")
		if isModule && !slices.Contains(modules, path) {
			files[fmt.Sprintf("modules/%02d-%s", len(modules), filepath.Base(path))] = must.Get(os.ReadFile(path))
			modules = append(modules, path)
		}
	}

	folder, archive := t.TempDir(), filepath.Join(t.TempDir(), "initramfs")
	must.Do(os.Mkdir(filepath.Join(folder, "modules"), 0o755))
	for name, contents := range files {
		must.Do(os.WriteFile(filepath.Join(folder, name), contents, 0o755))
	}
	testjob.Do(t, "sh", "-c", `cd "$0" && find . | busybox cpio -o -H newc >"$1"`, folder, archive)
	return archive
}

func isStatic(program string) bool {
	file := must.Get(elf.Open(program))
	defer file.Close()
	return file.Section(".interp") == nil
}
