package boot

import (
	"errors"
	"fmt"
	"net/netip"
	"syscall"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/transport/carrier"
)

// openPort listens on a free one of the ports, at the given addresses or else at all.
func openPort(rank int, ports env.Ports, addresses []netip.Addr) (*carrier.Listener, error) {
	if !ports.IsSet() {
		return carrier.Listen(0, addresses...)
	}
	// Each PE starts at a port of its own. It goes round twice, as the kernel may refuse both of two that ask for a port at once.
	count := int(ports.High-ports.Low) + 1
	for try := range 2 * count {
		l, err := carrier.Listen(ports.Low+uint16((rank+try)%count), addresses...)
		if err == nil {
			return l, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return nil, fmt.Errorf("%s=%v: %w", env.PortsVariable, ports, err)
		}
	}
	return nil, fmt.Errorf("%s=%v: every port is in use, and each PE on a host needs one", env.PortsVariable, ports)
}
