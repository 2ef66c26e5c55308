package boot

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/transport/carrier"
)

func TestPEsFillTheRangeOfPorts(t *testing.T) {
	// No other test uses these addresses, and the kernel picks no port this low.
	addresses := []netip.Addr{netip.MustParseAddr("127.0.77.1"), netip.MustParseAddr("127.0.77.2")}
	ports := env.Ports{Low: 21700, High: 21703}
	defer must.Get(carrier.Listen(21702, addresses[1])).Close()
	for _, want := range []uint16{21701, 21703, 21700} {
		l := must.Get(openPort(5, ports, addresses))
		defer l.Close()
		if l.Port() != want {
			t.Errorf("got port %d, want %d", l.Port(), want)
		}
	}
	if _, err := openPort(5, ports, addresses); !strings.HasPrefix(fmt.Sprint(err), "FARSIDE_PORTS=21700-21703: every port is in use") {
		t.Errorf("got %v", err)
	}
	must.Get(carrier.Listen(21702, addresses[0])).Close() // the tries that failed have left nothing open
}
