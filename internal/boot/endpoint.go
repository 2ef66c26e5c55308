package boot

import (
	"fmt"
	"net/netip"
	"os"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/transport/carrier"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
	"github.com/farside/farside/internal/transport/network"
)

// An endpoint is a PE's open port, before it knows the other PEs.
type endpoint struct {
	rank      int
	card      card
	identity  *carrier.Identity
	listener  *carrier.Listener
	own       []hostAddress
	directory directory
	fabric    carrier.Carrier // or nil for TCP
	failure   error           // why the port is not open; see listenSupervised
}

func newCard() (c card) {
	copy(c.Version[:], version())
	host, _ := os.Hostname() // only for messages
	copy(c.Host[:], host)
	c.Machine = machineID()
	return c
}

// listen opens the PE's port on the network that a setting chose, or on all.
func listen(rank int, settings env.Settings, choice string) (e *endpoint, err error) {
	e = &endpoint{rank: rank, card: newCard()}
	if e.own, err = ownAddresses(choice); err != nil {
		return nil, err
	}
	e.card.Addresses = listOf(e.own)
	var chosen []netip.Addr
	var only netip.Addr
	if choice != "" {
		chosen = e.card.Addresses.all()
		only = chosen[0]
	} else {
		e.card.Everywhere = 1
	}
	if err := e.openFabric(settings, only); err != nil {
		return nil, err
	}
	e.card.InClear = flag(settings.InClear)
	if e.identity, err = carrier.NewIdentity(rank); err != nil {
		return nil, err
	}
	if e.listener, err = openPort(rank, settings.Ports, chosen); err != nil {
		return nil, err
	}
	e.card.Key, e.card.Port = e.identity.Fingerprint, e.listener.Port()
	return e, nil
}

// listenSupervised is listen under Farside's launcher. The other PEs probably fail alike, so a failure
// is kept until the PE can end the job with it. The launcher then prints one line for all.
func listenSupervised(rank int, settings env.Settings, choice string) *endpoint {
	e, err := listen(rank, settings, choice)
	if err != nil {
		return &endpoint{rank: rank, failure: err}
	}
	return e
}

func (e *endpoint) endIfFailed(pe *core.PE) {
	if e.failure != nil {
		libfabric.RemoveLeftovers(os.Getpid())
		pe.End(1, fmt.Sprintf("shmem: PE %d: %v", e.rank, e.failure))
	}
}

func (e *endpoint) connect(pe *core.PE, config network.Config) (n *network.Network, err error) {
	e.endIfFailed(pe)
	c := e.fabric
	if c == nil {
		if c, err = carrier.NewTCP(); err != nil {
			return nil, err
		}
	}
	config.Identity, config.Listener, config.Carrier, config.Lookup = e.identity, e.listener, c, e.lookup
	config.InClear = e.card.InClear != 0
	n, err = network.New(pe, config)
	if err == nil {
		pe.Connect(n)
	}
	return n, err
}

func (e *endpoint) lookup(rank int) (network.Contact, bool) {
	if !e.directory[rank].filled.Load() {
		return network.Contact{}, false
	}
	c := &e.directory[rank].card
	addresses := []netip.Addr{loopback}
	if c.Everywhere == 0 || c.Machine != e.card.Machine || c.Machine == [8]byte{} {
		addresses = bestFirst(c.Addresses.all(), e.own)
	}
	contact := network.Contact{Host: text(c.Host[:]), Key: c.Key, Equals: countEquals(addresses, e.own), Mismatch: e.directory.mismatch(e.rank, rank)}
	for _, address := range addresses {
		contact.Addresses = append(contact.Addresses, netip.AddrPortFrom(address, c.Port))
	}
	return contact, true
}

// BlockPlacement deals so many PEs out to virtual hosts, in blocks. It returns nil for fewer than two hosts.
func BlockPlacement(size, hosts int) (hostOf []int32) {
	if hosts = min(hosts, size); hosts < 2 {
		return nil
	}
	for rank := range size {
		hostOf = append(hostOf, int32(rank*hosts/size))
	}
	return hostOf
}

// virtualMembership is for PEs that all share j, and talk over loopback as if they did not.
func virtualMembership(j *job.Job, rank int, hostOf []int32) (membership, error) {
	s := membership{job: j, rank: rank, hostOf: hostOf}
	if hostOf == nil {
		return s, nil
	}
	settings, _ := env.Read() // Init reports a bad one, in one line for the job
	d, err := openDirectory(j)
	if err != nil {
		return s, err
	}
	s.endpoint = listenSupervised(rank, settings, loopback.String()+"/32")
	if s.endpoint.failure != nil {
		return s, nil
	}
	for _, host := range hostOf {
		if host < hostOf[rank] {
			s.others.Before++
		} else if host > hostOf[rank] {
			s.others.After++
		}
	}
	s.endpoint.directory = d
	s.endpoint.card.Host = [64]byte{}
	copy(s.endpoint.card.Host[:], fmt.Sprint("virtual host ", hostOf[rank]))
	d.fill(rank, s.endpoint.card)
	return s, nil
}

// ConnectVirtual connects a PE that is not a process of its own to the others, which share its job.Job.
func ConnectVirtual(pe *core.PE, hostOf []int32) (*network.Network, error) {
	s, err := virtualMembership(pe.Job(), pe.Rank(), hostOf)
	if err != nil {
		return nil, err
	}
	if s.endpoint.failure != nil {
		return nil, s.endpoint.failure
	}
	return s.endpoint.connect(pe, network.Config{Supervised: true})
}
