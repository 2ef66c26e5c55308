package env

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// PortsVariable limits the ports that PEs listen on.
const PortsVariable = ownPrefix + "PORTS"

// Ports are those from Low to High, both included. The zero value leaves the choice to the kernel.
type Ports struct{ Low, High uint16 }

// IsSet reports whether the ports are limited.
func (p Ports) IsSet() bool { return p != Ports{} }

func (p Ports) String() string { return fmt.Sprintf("%d-%d", p.Low, p.High) }

func parsePorts(text string) (Ports, error) {
	if text == "" {
		return Ports{}, nil
	}
	first, last, _ := strings.Cut(text, "-")
	low, lowErr := strconv.ParseUint(first, 10, 16)
	high, highErr := strconv.ParseUint(last, 10, 16)
	if lowErr != nil || highErr != nil || low == 0 || low > high {
		return Ports{}, errors.New("want LOW-HIGH, such as 20000-20099, with 1 <= LOW <= HIGH <= 65535")
	}
	return Ports{uint16(low), uint16(high)}, nil
}
