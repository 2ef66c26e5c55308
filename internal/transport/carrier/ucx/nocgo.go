//go:build !cgo

package ucx

import (
	"errors"

	"github.com/farside/farside/internal/transport/carrier/fabric"
)

// New fails, as only C can load UCX.
func New(fabric.Options) (fabric.Provider, error) {
	return nil, errors.New("cannot load UCX: this program was built without cgo; build it with CGO_ENABLED=1")
}

// HasHardware reports whether UCX would use an RDMA device.
func HasHardware() bool { return false }
