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

// New loads and starts UCX.
func New(o fabric.Options) (p fabric.Provider, err error) {
	native.Starting.Lock()
	defer native.Starting.Unlock()
	if err := load(); err != nil {
		return nil, err
	}
	transports, hasDevice := chosenTransports(), DevicePresent()
	if transports.isOpenEnded() && !hasDevice {
		return nil, errors.New("cannot start UCX: no RDMA device is active; to try it on one machine, set UCX_TLS=posix,self and UCX_POSIX_ERROR_HANDLING=y")
	}
	traits := fabric.Traits{
		Name: "UCX", MissesWork: hasEFA(devices), MaxBody: transports.maxBody(), OneSided: o.OneSided, Pins: hasDevice && transports.allowsVerbs(),
	}
	defaults := transports.defaults(hasDevice)
	if transports.asksForTCP() && o.Interface != "" {
		defaults["UCX_NET_DEVICES"] = o.Interface
	}
	if transports.asksForTCP() && o.Ports.IsSet() {
		defaults["UCX_TCP_PORT_RANGE"] = o.Ports.String()
	}
	if traits.Pins {
		if err := fitPools(defaults, fabric.Lockable()); err != nil {
			return nil, err
		}
	}
	if o.OneSided {
		prepareTransfers(defaults, minorVersion(), traits.Pins)
	}
	native.WithVariable("UCX_TLS", string(transports), func() {
		native.WithDefaults(defaults, func() { p, err = start(traits) })
	})
	return p, err
}
