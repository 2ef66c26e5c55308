//go:build cgo

package libfabric

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/fabric/native"
)

const library = "libfabric.so.1"

// defaults returns settings that the library reads as it is loaded or started.
func defaults(o fabric.Options) map[string]string {
	settings := map[string]string{
		// A cache of registrations patches mmap and malloc, and still misses pages that go back to the system.
		"FI_MR_CACHE_MAX_COUNT":  "0",
		"FI_MR_CACHE_MONITOR":    "disabled",
		"FI_EFA_MR_CACHE_ENABLE": "0",
		// Or else it loads and starts the GPUs' libraries.
		"FI_HMEM": "system",
		// A flood of messages then overflows into software, where it would stall the device.
		"FI_CXI_RX_MATCH_MODE": "hybrid",
		// PEs on one host do not use the carrier, and efa has no wait descriptor beside its shared memory.
		"FI_EFA_ENABLE_SHM_TRANSFER": "0",
		// Or else a fork aborts the process, on an older kernel.
		"FI_EFA_FORK_SAFE": "1",
		// PSM's libraries would listen on a port, bind the thread to a core, and take over signals.
		"FI_PSM2_NAME_SERVER": "0",
		"HFI_NO_CPUAFFINITY":  "1",
		"IPATH_NO_BACKTRACE":  "1",
	}
	if o.Interface != "" {
		settings["FI_TCP_IFACE"] = o.Interface
	}
	if o.Ports.IsSet() {
		settings["FI_TCP_PORT_LOW_RANGE"] = strconv.Itoa(int(o.Ports.Low))
		settings["FI_TCP_PORT_HIGH_RANGE"] = strconv.Itoa(int(o.Ports.High))
	}
	// Over verbs, ofi_rxm pins its buffers by the thousand. Each of its two pools would start with 17 MiB.
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) // cannot fail
	if devices, _ := os.ReadDir("/sys/class/infiniband"); len(devices) > 0 && limit.Cur < 128<<20 {
		settings["FI_OFI_RXM_BUFFER_SIZE"] = "1024"
	}
	return settings
}

// load also reports whether the library may cache registrations, as the user or an MPI in this process has had the say.
var load = sync.OnceValues(func() (mayCache bool, err error) {
	count, _ := native.Getenv("FI_MR_CACHE_MAX_COUNT")
	mayCache = count != "0" || native.IsLoaded(library)
	return mayCache, loadLibrary(library)
})

// New loads libfabric, and starts the first provider that works.
func New(o fabric.Options) (p fabric.Provider, err error) {
	native.Starting.Lock()
	defer native.Starting.Unlock()
	native.KeepingEnvironment(func() {
		native.WithDefaults(defaults(o), func() {
			native.KeepingHandlers(func() { p, err = startFirst(o.OneSided) })
		})
	})
	return p, err
}

func startFirst(oneSided bool) (fabric.Provider, error) {
	mayCache, err := load()
	if err != nil {
		return nil, err
	}
	setting, _ := native.Getenv("FI_PROVIDER")
	for _, name := range candidates(setting) {
		attempts := []bool{false} // messages alone are better than nothing
		if oneSided && (!mayCache || profiles[name].isSoftware) {
			attempts = []bool{true, false}
		}
		for _, hasTransfers := range attempts {
			p, failure := start(name, hasTransfers)
			if p != nil {
				return p, nil
			}
			err = cmp.Or(err, failure)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case setting != "":
		return nil, fmt.Errorf("cannot start libfabric: FI_PROVIDER=%s leaves no provider that fits; fi_info -t FI_EP_RDM lists those of this host", setting)
	}
	return nil, errors.New("cannot start libfabric: it finds no fabric's device; to try it on one machine, set FI_PROVIDER=shm")
}
