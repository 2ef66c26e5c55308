package boot

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot/pmi"
)

func TestCardsFitEveryLauncherAndTellVersionsApart(t *testing.T) {
	own := newCard()
	own.Leader, own.Port = 7, 4000
	if got, err := decodeCard(own.encode(), 3, &own); got != own || err != nil || len(own.encode()) > pmi.MaxCard {
		t.Errorf("a card of %d characters came back as %v, %v", len(own.encode()), got, err)
	}
	other := own
	other.Version = [64]byte{'v', '9'}
	// Another release's card may have any length.
	if _, err := decodeCard(other.encode()[:100], 3, &own); err == nil || !strings.HasSuffix(err.Error(), version()+" here, v9 on PE 3") {
		t.Errorf("got %v", err)
	}
}

func FuzzCard(f *testing.F) {
	own := newCard()
	f.Add(own.encode())
	f.Fuzz(func(t *testing.T, encoded string) {
		if c, err := decodeCard(encoded, 1, &own); err == nil && slices.Contains(c.Addresses.all(), netip.Addr{}) {
			t.Errorf("got %v", c)
		}
	})
}

func FuzzAddressList(f *testing.F) {
	f.Add([]byte{4, 192, 0, 2, 1, 255})
	f.Add(slices.Repeat([]byte{16}, 160))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var list addressList
		copy(list[:], raw)
		var addresses []hostAddress
		var want []netip.Addr
		for _, a := range list.all() {
			addresses = append(addresses, hostAddress{Prefix: netip.PrefixFrom(a, 0)})
			if !slices.Contains(want, a) {
				want = append(want, a)
			}
		}
		if again := listOf(addresses); !slices.Equal(again.all(), want) {
			t.Errorf("%v came back as %v", want, again.all())
		}
	})
}

func addressOn(i *netInterface, prefix string) hostAddress {
	return hostAddress{netip.MustParsePrefix(prefix), i}
}

// Network namespaces have no devices, so the tests on them cannot show this.
func TestAddressesOfDevicesComeFirst(t *testing.T) {
	interfaces := map[uint32]*netInterface{
		1: {name: "docker0", kind: "bridge", hasLink: true},
		2: {name: "veth0", kind: "veth", hasLink: true, master: 1},
		3: {name: "unplugged"},
		4: {name: "tun0", kind: "tun", hasLink: true},
		5: {name: "br0", kind: "bridge", hasLink: true},
		6: {name: "eth0", hasLink: true, master: 5},
		7: {name: "ib0", kind: "ipoib", hasLink: true},
	}
	judgeReach(interfaces)
	var own []hostAddress
	for host, index := range []uint32{1, 3, 4, 5, 7, 7} {
		own = append(own, addressOn(interfaces[index], fmt.Sprintf("10.%d.0.%d/16", index, host+1)))
	}
	speeds := map[string]int{"docker0": 10000, "unplugged": 10000, "tun0": 10000, "br0": 1000, "ib0": 100000}
	var got []string
	for _, a := range likeliestFirst(own, func(name string) int { return speeds[name] }) {
		got = append(got, a.on.name)
	}
	if want := []string{"ib0", "br0", "tun0", "docker0", "unplugged", "ib0"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAddressesOnASharedNetworkComeFirst(t *testing.T) {
	a := netip.MustParseAddr
	device, bridge := &netInterface{reach: byDevice}, &netInterface{reach: inward}
	own := []hostAddress{addressOn(device, "192.0.2.1/24"), addressOn(bridge, "203.0.113.1/24")}
	got := bestFirst([]netip.Addr{a("203.0.113.1"), a("203.0.113.2"), a("198.51.100.2"), a("192.0.2.2")}, own)
	if want := []netip.Addr{a("192.0.2.2"), a("198.51.100.2"), a("203.0.113.2"), a("203.0.113.1")}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyAnEqualNetworkIsTriedAtOnce(t *testing.T) {
	a := netip.MustParseAddr
	fast, alike, slow := &netInterface{speed: 100_000}, &netInterface{speed: 100_000}, &netInterface{speed: 1000}
	own := []hostAddress{addressOn(fast, "192.0.2.1/24"), addressOn(alike, "198.51.100.1/24"), addressOn(slow, "203.0.113.1/24")}
	for want, theirs := range [][]netip.Addr{
		{a("10.0.0.2"), a("10.1.0.2")},
		{a("192.0.2.2"), a("203.0.113.2")},
		{a("192.0.2.2"), a("198.51.100.2"), a("203.0.113.2")},
	} {
		if got := countEquals(theirs, own); got != want {
			t.Errorf("%v: got %d, want %d", theirs, got, want)
		}
	}
}

func TestUnknownNetworkListsTheKnownOnes(t *testing.T) {
	if _, err := ownAddresses("nonesuch0"); err == nil || !strings.Contains(err.Error(), "lo 127.0.0.1/8") {
		t.Errorf("got %v", err)
	}
}

func TestUnknownCarrierIsNotTakenForTCP(t *testing.T) {
	const want = "FARSIDE_CARRIER=pigeon: no such carrier can be opened"
	if _, err := listen(0, env.Settings{Carrier: "pigeon"}, "127.0.0.1/32"); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
