package boot

import (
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
		if c, err := decodeCard(encoded, 1, &own); err == nil && len(c.addresses()) > maxAddresses {
			t.Errorf("got %v", c)
		}
	})
}

func TestAddressesOnASharedNetworkComeFirst(t *testing.T) {
	a := netip.MustParseAddr
	own := []netip.Prefix{netip.MustParsePrefix("192.0.2.1/24"), netip.MustParsePrefix("203.0.113.1/24")}
	got := bestFirst([]netip.Addr{a("203.0.113.1"), a("198.51.100.2"), a("192.0.2.2")}, own)
	if want := []netip.Addr{a("192.0.2.2"), a("198.51.100.2"), a("203.0.113.1")}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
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
