package boot

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
	"github.com/farside/farside/internal/transport/carrier/ucx"
)

// carriers are the values of FARSIDE_CARRIER.
var carriers = []string{"tcp", "ucx", "libfabric"}

// fabrics are tried in this order. UCX suits InfiniBand and RoCE best, and libfabric the rest.
var fabrics = []struct {
	carrier     string
	hasHardware func() bool
	start       func(fabric.Options) (fabric.Provider, error)
}{
	{"libfabric", libfabric.DevicePresent, libfabric.New},
	{"ucx", ucx.HasHardware, ucx.New},
	{"libfabric", ucx.DevicePresent, libfabric.New},
}

// openFabric starts the carrier that a setting names, or else the first that works on this host's hardware. Without one, TCP serves.
// Only is the PE's first address, if it is kept to one network.
func (e *endpoint) openFabric(settings env.Settings, only netip.Addr) error {
	isNamed := settings.Carrier != ""
	if isNamed && !slices.Contains(carriers, settings.Carrier) { // or a carrier that only env knows would run over TCP unnoticed
		return fmt.Errorf("FARSIDE_CARRIER=%s: no such carrier can be opened", settings.Carrier)
	}
	tried := map[string]bool{}
	for _, f := range fabrics {
		if tried[f.carrier] || f.carrier != settings.Carrier && (isNamed || only.IsLoopback() || !f.hasHardware()) {
			continue
		}
		tried[f.carrier] = true
		provider, err := f.start(fabric.Options{OneSided: settings.InClear, Interface: interfaceOf(only), Ports: settings.Ports}) // transfers bypass the cipher
		if err == nil {
			e.fabric, err = fabric.New(provider, !isNamed)
		}
		if err == nil {
			e.card.Carrier, e.card.Insists = uint8(slices.Index(carriers, f.carrier)), flag(isNamed)
			return nil
		}
		if isNamed {
			return fmt.Errorf("FARSIDE_CARRIER=%s: %w", f.carrier, err)
		}
	}
	return nil
}

// agreeOnCarrier keeps a fabric only if every PE has the same. All PEs fail if any two cannot be joined. The directory must be full.
func (e *endpoint) agreeOnCarrier() error {
	model := e.rank
	for rank := range e.directory {
		if e.directory[rank].card.Insists != 0 {
			model = rank
		}
	}
	for rank := range e.directory {
		if err := e.directory.mismatch(model, rank); err != nil {
			return err
		}
		if e.directory[rank].card.Carrier != e.card.Carrier && e.fabric != nil {
			e.fabric.Close()
			e.fabric = nil
		}
	}
	return nil
}

// mismatch returns why the settings of two PEs allow no link, if they do not.
func (d directory) mismatch(one, other int) error {
	one, other = min(one, other), max(one, other)
	switch a, b := &d[one].card, &d[other].card; {
	case a.InClear != b.InClear:
		return fmt.Errorf("FARSIDE_ENCRYPT differs on PE %d and PE %d, and must be the same for all", one, other)
	case a.Carrier != b.Carrier && cmp.Or(a.Insists, b.Insists) != 0:
		return fmt.Errorf("FARSIDE_CARRIER must be the same for all, but PE %d uses %s and PE %d %s", one, carriers[a.Carrier], other, carriers[b.Carrier])
	}
	return nil
}
