// Package ucx is the fabric.Provider for UCX, whose active messages it uses. It loads libucp
// when New is called, so a program needs UCX neither to build nor to run without it.
package ucx

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

var devices = os.DirFS("/sys/class/infiniband")

// DevicePresent reports whether this host has an RDMA device with an active port.
func DevicePresent() bool { return hasActivePort(devices) }

func hasActivePort(devices fs.FS) bool { return anyHasLine(devices, "*/ports/*/state", "4: ACTIVE") }

// hasEFA reports whether UCX may choose its transport srd, which never wakes a sleeper.
func hasEFA(devices fs.FS) bool { return anyHasLine(devices, "*/device/uevent", "DRIVER=efa") }

func anyHasLine(files fs.FS, pattern, line string) bool {
	names, _ := fs.Glob(files, pattern)
	return slices.ContainsFunc(names, func(name string) bool {
		text, _ := fs.ReadFile(files, name)
		return slices.Contains(strings.Split(string(text), "\n"), line)
	})
}

// A choice is the value of UCX_TLS: the transports to use, or after a ^ those to leave out.
type choice string

func (c choice) names() []string { return strings.Split(strings.ReplaceAll(string(c), `\`, ""), ",") }

func (c choice) isOpenEnded() bool { return strings.HasPrefix(string(c), "^") || c == "all" }

func (c choice) asksForTCP() bool { return !c.isOpenEnded() && slices.Contains(c.names(), "tcp") }

// safest leaves out UCX's TCP transport, unless that is the only network that c names. It opens a port, and writes wherever a stranger there says.
func (c choice) safest() choice {
	names := slices.DeleteFunc(strings.Split(strings.TrimPrefix(string(c), "^"), ","), func(name string) bool {
		return strings.TrimPrefix(name, `\`) == "tcp" || name == "all"
	})
	switch {
	case c.isOpenEnded():
		return choice("^" + strings.Join(append(names, "tcp"), ","))
	case c.allowsVerbs():
		return choice(strings.Join(names, ","))
	}
	return c
}

// allowsVerbs reports whether a transport of an RDMA device may be used. Each of those connects through datagrams.
func (c choice) allowsVerbs() bool {
	return c.isOpenEnded() || slices.ContainsFunc(c.names(), func(name string) bool {
		family, _, _ := strings.Cut(name, "_")
		return slices.Contains([]string{"ib", "rc", "ud", "dc", "srd"}, family)
	})
}

// defaults returns settings for UCX. It warns of any that it has no use for.
func (c choice) defaults(hasDevice bool) map[string]string {
	defaults := map[string]string{}
	if hasDevice && c.allowsVerbs() {
		// Datagrams to a stopped PE would time out after 30 s, and end the job. UCX 1.13 even aborts the process.
		defaults["UCX_UD_TIMEOUT"] = "1000000m"
	}
	if c.asksForTCP() {
		defaults["UCX_TCP_TX_SEG_SIZE"] = "64k"
	}
	return defaults
}

// prepareTransfers adds the defaults that those need, in UCX 1.minor.
func prepareTransfers(defaults map[string]string, minor int, overVerbs bool) {
	// No message is a rendezvous. While one could be, UCX 1.22 passes over cma and dc unless they can revoke keys, and emulates transfers.
	defaults["UCX_RNDV_THRESH"] = "inf"
	// UCX caches registrations if an MPI has loaded it first. It does not see pages go back to the system, and would hand out keys to those.
	if minor >= 13 {
		defaults["UCX_RCACHE_ENABLE"] = "n"
	}
	if minor <= 15 && overVerbs {
		defaults["UCX_IB_REG_METHODS"] = "direct"
	}
}

// UCX pins about 60 MiB of buffers for each port of a device. Where it may not, it starts all the same, and then prints errors without end.
const leastLockable, ampleLockable = 8 << 20, 512 << 20

// fitPools adds the defaults that keep those buffers within so many bytes.
func fitPools(defaults map[string]string, lockable int) error {
	if lockable < leastLockable {
		return fmt.Errorf("cannot start UCX: ulimit -l is %d KiB, and an RDMA device needs %d", lockable>>10, leastLockable>>10)
	}
	if lockable < ampleLockable {
		buffers := fmt.Sprint(min(lockable/leastLockable*64, 1024)) // of about 8 KiB, in each of four pools
		for _, name := range []string{"UCX_IB_RX_QUEUE_LEN", "UCX_IB_RX_BUFS_GROW", "UCX_IB_TX_BUFS_GROW"} {
			defaults[name] = buffers
		}
	}
	return nil
}

// maxBody fits one of UCX's segments, so that the receiver need not join a message.
func (c choice) maxBody() int {
	if c.asksForTCP() {
		return 32 << 10
	}
	return 8 << 10
}
