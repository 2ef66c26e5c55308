//go:build cgo

package ucx

import (
	"cmp"
	"errors"
	"sync"

	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/fabric/native"
)

var load = sync.OnceValue(func() (err error) {
	// Left to itself UCX takes over signals, patches mmap and malloc, and logs to the program's output.
	native.WithDefaults(map[string]string{
		"UCX_ERROR_SIGNALS": "",
		"UCX_DEBUG_SIGNO":   "0",
		"UCX_MEM_EVENTS":    "n",
		"UCX_VFS_ENABLE":    "n",
		"UCX_LOG_FILE":      "stderr",
	}, func() { err = loadLibrary("libucp.so.0") })
	return err
})

func chosenTransports() choice {
	value, _ := native.Getenv("UCX_TLS")
	return choice(cmp.Or(value, "all")).safest()
}

// HasHardware reports whether UCX would use an RDMA device.
func HasHardware() bool { return DevicePresent() && chosenTransports().allowsVerbs() }

// New loads and starts UCX. Unless oneSided, it opens none of the program's memory to the fabric.
func New(oneSided bool) (p fabric.Provider, err error) {
	native.Starting.Lock()
	defer native.Starting.Unlock()
	if err := load(); err != nil {
		return nil, err
	}
	transports, hasDevice := chosenTransports(), DevicePresent()
	if transports.isOpenEnded() && !hasDevice {
		return nil, errors.New("cannot start UCX: no RDMA device is active; UCX_TLS=tcp allows its own TCP transport")
	}
	traits := fabric.Traits{
		Name: "UCX", MissesWork: hasEFA(devices), MaxBody: transports.maxBody(), OneSided: oneSided, Pins: hasDevice && transports.allowsVerbs(),
	}
	defaults := transports.defaults(hasDevice)
	if traits.Pins {
		if err := fitPools(defaults, fabric.Lockable()); err != nil {
			return nil, err
		}
	}
	if oneSided {
		prepareTransfers(defaults, minorVersion(), traits.Pins)
	}
	native.WithVariable("UCX_TLS", string(transports), func() {
		native.WithDefaults(defaults, func() { p, err = start(traits) })
	})
	return p, err
}
