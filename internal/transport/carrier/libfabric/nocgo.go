//go:build !cgo

package libfabric

import (
	"errors"

	"github.com/farside/farside/internal/transport/carrier/fabric"
)

// New fails, as only C can load libfabric.
func New(fabric.Options) (fabric.Provider, error) {
	return nil, errors.New("cannot load libfabric: this program was built without cgo; build it with CGO_ENABLED=1")
}
