//go:build cluster

package cluster

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/tools/must"
)

// crossesInClear reports whether any packet between the test's own hosts has the text, while job runs.
func crossesInClear(text string, job func()) bool {
	const everyProtocol = unix.ETH_P_ALL << 8 // in network order
	tap := must.Get(unix.Socket(unix.AF_PACKET, unix.SOCK_RAW|unix.SOCK_CLOEXEC, everyProtocol))
	defer func() { _ = unix.Close(tap) }()
	must.Do(unix.SetsockoptInt(tap, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 64<<20))
	job()
	for packet := make([]byte, 1<<16); ; {
		n, _, err := unix.Recvfrom(tap, packet, unix.MSG_DONTWAIT)
		if err != nil || bytes.Contains(packet[:n], []byte(text)) {
			return err == nil
		}
	}
}

func TestDataIsPrivateUnlessEncryptionIsOff(t *testing.T) {
	for _, carrier := range []string{"tcp", "ucx"} {
		for setting, want := range map[string]bool{"": false, "off": true} {
			text := rand.Text()
			got := crossesInClear(strings.ToLower(text), func() {
				hydra.run(t, pair, "FARSIDE_CARRIER="+carrier, "UCX_TLS=tcp", "UCX_NET_DEVICES=eth0", "FARSIDE_ENCRYPT="+setting, goProgram(t), "tell", text).Output(t)
			})
			if got != want {
				t.Errorf("over %s with FARSIDE_ENCRYPT=%q, data crossed in the clear: %v", carrier, setting, got)
			}
		}
	}
}

func TestLibrariesListenOnTheChosenNetworkAlone(t *testing.T) {
	for _, carrier := range []string{"ucx", "libfabric"} {
		j := hold(t, hydra, pair, "FARSIDE_CARRIER="+carrier, "UCX_TLS=tcp", "FI_PROVIDER=tcp", "FARSIDE_NETWORK=eth0")
		ports := slices.DeleteFunc(j.sockets(pair, 1, "--listening"), func(line string) bool { return strings.Contains(line, "hydra") })
		if len(ports) < 2 || strings.Count(strings.Join(ports, ""), "192.0.2.") != len(ports) {
			t.Errorf("over %s, want Farside's port and the library's, on eth0 alone; got %q", carrier, ports)
		}
		j.release()
	}
}
