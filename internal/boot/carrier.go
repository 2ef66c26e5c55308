package boot

import (
	"fmt"
	"slices"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
	"github.com/farside/farside/internal/transport/carrier/ucx"
	"github.com/farside/farside/internal/transport/network"
)

// carriers are the values of FARSIDE_CARRIER.
var carriers = []string{"tcp", "ucx", "libfabric"}

// fabrics are tried in this order. UCX suits InfiniBand and RoCE best, and libfabric the rest.
var fabrics = []struct {
	carrier     string
	hasHardware func() bool
	start       func(oneSided bool) (fabric.Provider, error)
}{
	{"libfabric", libfabric.DevicePresent, libfabric.New},
	{"ucx", ucx.HasHardware, ucx.New},
	{"libfabric", ucx.DevicePresent, libfabric.New},
}

// openFabric starts the carrier that a setting names, or else the first that works on this host's hardware. Without one, TCP serves.
func (e *endpoint) openFabric(settings env.Settings, onlyLoopback bool) error {
	e.isNamed = settings.Carrier != ""
	if e.isNamed && !slices.Contains(carriers, settings.Carrier) { // or a carrier that only env knows would run over TCP unnoticed
		return fmt.Errorf("FARSIDE_CARRIER=%s: no such carrier can be opened", settings.Carrier)
	}
	tried := map[string]bool{}
	for _, f := range fabrics {
		if tried[f.carrier] || f.carrier != settings.Carrier && (e.isNamed || onlyLoopback || !f.hasHardware()) {
			continue
		}
		tried[f.carrier] = true
		provider, err := f.start(settings.InClear) // transfers bypass the cipher
		if err == nil {
			e.fabric, err = fabric.New(provider, !e.isNamed)
		}
		if err == nil {
			e.card.Carrier = uint8(slices.Index(carriers, f.carrier))
			return nil
		}
		if e.isNamed {
			return fmt.Errorf("FARSIDE_CARRIER=%s: %w", f.carrier, err)
		}
	}
	return nil
}

// agreeOnCarrier keeps a fabric only if every PE has the same, and checks that all or none encrypt. The directory must be full.
func (e *endpoint) agreeOnCarrier() error {
	for rank := range e.directory {
		switch theirs := &e.directory[rank].card; {
		case theirs.InClear != e.card.InClear:
			return network.EncryptionDiffers(rank)
		case theirs.Carrier == e.card.Carrier || e.fabric == nil:
		case e.isNamed:
			return fmt.Errorf("FARSIDE_CARRIER=%s here, but PE %d uses %s", carriers[e.card.Carrier], rank, carriers[theirs.Carrier])
		default:
			e.fabric.Close()
			e.fabric = nil
		}
	}
	return nil
}
