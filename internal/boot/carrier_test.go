package boot

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/transport/carrier/fabric"
)

type idleProvider struct{ fabric.Provider }

func (idleProvider) Traits() fabric.Traits { return fabric.Traits{FD: -1} }
func (idleProvider) Address() []byte       { return nil }
func (idleProvider) Close(bool)            {}

func TestChoiceOfCarrier(t *testing.T) {
	known := fabrics
	t.Cleanup(func() { fabrics = known })
	slingshot, efa, infiniBand := []bool{true, false, false}, []bool{true, true, true}, []bool{false, true, true}
	for name, c := range map[string]struct {
		hardware         []bool // for each of the fabrics
		setting, working string
		onlyLoopback     bool
		want             string // what is tried, and the outcome
	}{
		"no device":                   {make([]bool, 3), "", "ucx libfabric", false, "[] tcp"},
		"Slingshot":                   {slingshot, "", "ucx libfabric", false, "[libfabric] libfabric"},
		"Slingshot without libfabric": {slingshot, "", "ucx", false, "[libfabric] tcp"},
		"EFA without libfabric":       {efa, "", "ucx", false, "[libfabric ucx] ucx"},
		"EFA without either":          {efa, "", "", false, "[libfabric ucx] tcp"},
		"InfiniBand":                  {infiniBand, "", "ucx libfabric", false, "[ucx] ucx"},
		"InfiniBand without UCX":      {infiniBand, "", "libfabric", false, "[ucx libfabric] libfabric"},
		"virtual hosts":               {efa, "", "ucx libfabric", true, "[] tcp"},
		"TCP by name":                 {efa, "tcp", "ucx libfabric", false, "[] tcp"},
		"libfabric by name":           {make([]bool, 3), "libfabric", "ucx libfabric", true, "[libfabric] libfabric"},
		"libfabric by name, in vain":  {efa, "libfabric", "ucx", false, "[libfabric] FARSIDE_CARRIER=libfabric: absent"},
	} {
		var tried []string
		fabrics = slices.Clone(known)
		for i, f := range known {
			fabrics[i].hasHardware = func() bool { return c.hardware[i] }
			fabrics[i].start = func(o fabric.Options) (fabric.Provider, error) {
				tried = append(tried, f.carrier)
				if o.OneSided || !strings.Contains(c.working, f.carrier) { // encryption is on
					return nil, errors.New("absent")
				}
				return idleProvider{}, nil
			}
		}
		var e endpoint
		var only netip.Addr
		if c.onlyLoopback {
			only = loopback
		}
		err := e.openFabric(env.Settings{Carrier: c.setting}, only)
		outcome := carriers[e.card.Carrier]
		if err != nil {
			outcome = err.Error()
		}
		if got := fmt.Sprintf("%v %s", tried, outcome); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if e.fabric != nil {
			e.fabric.Close()
		}
	}
}

func TestEveryPEFindsTheSameMismatch(t *testing.T) {
	tcp, found, named := card{}, card{Carrier: 1}, card{Carrier: 1, Insists: 1}
	for want, cards := range map[string][]card{
		"<nil>": {found, tcp, found},
		"FARSIDE_CARRIER must be the same for all, but PE 1 uses ucx and PE 2 tcp": {found, named, tcp},
	} {
		d := make(directory, len(cards))
		for rank, c := range cards {
			d.fill(rank, c)
		}
		for rank, c := range cards {
			e := endpoint{rank: rank, card: c, directory: d}
			if got := fmt.Sprint(e.agreeOnCarrier()); got != want {
				t.Errorf("PE %d: got %s, want %s", rank, got, want)
			}
		}
	}
}
