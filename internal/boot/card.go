package boot

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/transport/carrier"
)

// protocol changes with the card, the rendezvous, the network's records or the collectives' messages.
const protocol = 6

// A card is what one PE tells the others at start-up. None of it is secret.
type card struct {
	// Version comes first and keeps its size, so that any release can read it.
	Version [64]byte
	Host    [64]byte
	Key     carrier.Fingerprint
	Machine [8]byte // see machineID
	// Rendezvous names the socket at which the host's first PE hands out the shared memory.
	Rendezvous [16]byte
	Leader     int32 // that PE
	Port       uint16
	Carrier    uint8  // an index in carriers
	Everywhere uint8  // 1 if the PE listens at all its addresses, 127.0.0.1 included
	InClear    uint16 // 1 if encryption is off
	Insists    uint16 // 1 if a setting has named a fabric, so that TCP will not do
	Addresses  addressList
}

func flag(isSet bool) uint16 {
	if isSet {
		return 1
	}
	return 0
}

func version() string { return fmt.Sprintf("%s (protocol %d)", env.Version(), protocol) }

func text(field []byte) string { return string(bytes.TrimRight(field, "\x00")) }

func (c *card) encode() string { return base64.RawURLEncoding.EncodeToString(mem.BytesOf(c)) }

// excuseMark starts no version.
const excuseMark = "!"

// encodeExcuse returns what a PE that cannot start publishes in place of its card.
func encodeExcuse(cause error) string {
	raw := []byte(excuseMark + cause.Error())
	return base64.RawURLEncoding.EncodeToString(raw[:min(len(raw), mem.SizeOf[card]())])
}

// decodeCard reads another PE's card, which must be from the same version as own.
func decodeCard(encoded string, rank int, own *card) (c card, err error) {
	raw, err := base64.RawURLEncoding.DecodeString(encoded)
	copy(mem.BytesOf(&c), raw)
	switch excuse, isExcuse := strings.CutPrefix(string(raw), excuseMark); {
	case isExcuse:
		return c, commonFailure{rank, fmt.Errorf("PE %d cannot start: %s", rank, strings.ToValidUTF8(excuse, "?"))}
	case err == nil && c.Version != own.Version:
		return c, fmt.Errorf("versions of Farside differ: %s here, %s on PE %d", text(own.Version[:]), strings.ToValidUTF8(text(c.Version[:]), "?"), rank)
	case err != nil || len(raw) != mem.SizeOf[card]() || int(c.Carrier) >= len(carriers):
		return c, fmt.Errorf("the launcher has garbled what PE %d published", rank)
	}
	return c, nil
}

// An addressList has each address after its length, and zeros after the last. It has room for 32 of IPv4, or 9 of IPv6.
type addressList [160]byte

// listOf leaves out what is repeated or does not fit.
func listOf(addresses []hostAddress) (list addressList) {
	free := list[:]
	for _, a := range addresses {
		if raw := a.Addr().AsSlice(); len(raw) < len(free) && !slices.Contains(list.all(), a.Addr()) {
			free[0] = byte(len(raw))
			copy(free[1:], raw)
			free = free[1+len(raw):]
		}
	}
	return list
}

func (l *addressList) all() (addresses []netip.Addr) {
	for rest := l[:]; len(rest) > 0 && int(rest[0]) < len(rest); {
		end := 1 + int(rest[0])
		address, ok := netip.AddrFromSlice(rest[1:end])
		if !ok {
			break
		}
		addresses = append(addresses, address)
		rest = rest[end:]
	}
	return addresses
}

// A directory holds every PE's card, once for each host.
type directory []entry

type entry struct {
	filled atomic.Bool // written last
	card   card
}

// directoryName is apart from the names that the core uses.
const directoryName = 0x80

func openDirectory(j *job.Job) (directory, error) {
	size := j.Size() * mem.SizeOf[entry]()
	offset, err := j.Named(job.Name{directoryName}, size)
	if err != nil {
		return nil, err
	}
	b, err := j.Bytes(offset, size)
	if err != nil {
		return nil, err
	}
	return mem.View[entry](b, j.Size()), nil
}

func (d directory) fill(rank int, c card) {
	d[rank].card = c
	d[rank].filled.Store(true)
}
