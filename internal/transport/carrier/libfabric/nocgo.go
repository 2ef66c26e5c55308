// Package libfabric is the fabric.Provider for libfabric.
package libfabric

import (
	"errors"

	"github.com/farside/farside/internal/transport/carrier/fabric"
)

// DevicePresent reports whether this host has a device for which libfabric is the best library.
func DevicePresent() bool { return false }

// New fails, as only C can load libfabric.
func New(bool) (fabric.Provider, error) {
	return nil, errors.New("cannot load libfabric: this program was built without cgo; build it with CGO_ENABLED=1")
}
