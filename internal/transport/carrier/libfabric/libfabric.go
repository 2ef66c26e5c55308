// Package libfabric is the fabric.Provider for libfabric, whose reliable datagrams it uses. It loads the
// library when New is called, so a program needs libfabric neither to build nor to run without it.
package libfabric

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// DevicePresent reports whether this host has a device for which libfabric is the best library: Slingshot, EFA or Omni-Path.
func DevicePresent() bool { return hasDevice(os.DirFS("/sys/class")) }

func hasDevice(classes fs.FS) bool {
	if slingshot, _ := fs.Glob(classes, "cxi/cxi*"); len(slingshot) > 0 {
		return true
	}
	hasLine := func(name string, wanted ...string) bool {
		text, _ := fs.ReadFile(classes, name)
		return slices.ContainsFunc(strings.Split(string(text), "\n"), func(line string) bool { return slices.Contains(wanted, line) })
	}
	ports, _ := fs.Glob(classes, "infiniband/*/ports/*")
	return slices.ContainsFunc(ports, func(port string) bool {
		return hasLine(port+"/state", "4: ACTIVE") && hasLine(path.Join(port, "../../device/uevent"), "DRIVER=efa", "DRIVER=hfi1")
	})
}

// A profile is what one of libfabric's providers does not tell about itself. The zero value is safe for any.
type profile struct {
	isSoftware bool // it pins no memory
	hasFD      bool // it may have a wait descriptor that is worth using
	showsAll   bool // and that misses no work
	maxMessage int  // or zero for eagerSize
}

// eagerSize is the largest message that cxi and ofi_rxm send without a rendezvous.
const eagerSize = 16 << 10

var profiles = map[string]profile{
	"cxi":           {hasFD: true},
	"efa":           {hasFD: true},
	"verbs;ofi_rxm": {hasFD: true, showsAll: true},
	"tcp":           {isSoftware: true, hasFD: true, showsAll: true},
	"tcp;ofi_rxm":   {isSoftware: true, hasFD: true, showsAll: true},
	"shm":           {isSoftware: true, maxMessage: 4 << 10},
}

// candidates returns the providers to try, in order, for a value of FI_PROVIDER.
func candidates(setting string) (names []string) {
	if setting == "" || strings.HasPrefix(setting, "^") { // the library leaves out those that follow
		return []string{"cxi", "efa", "opx", "psm2", "verbs;ofi_rxm"}
	}
	for name := range strings.SplitSeq(strings.ToLower(setting), ",") {
		if name == "verbs" {
			name = "verbs;ofi_rxm"
		}
		if name != "" && !strings.HasPrefix(name, "ofi_") { // which is only a layer over another
			names = append(names, name)
		}
	}
	return names
}

// RemoveLeftovers removes the file that the provider shm keeps for a process which exits without closing it.
func RemoveLeftovers(pid int) {
	_ = os.Remove(fmt.Sprintf("/dev/shm/%d:%d:0", pid, os.Getuid())) // there is mostly none
}
