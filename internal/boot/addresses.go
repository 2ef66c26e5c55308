package boot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// ownAddresses returns this host's addresses, those of the fastest interface
// first. Choice, if not empty, is the name of an interface or a network.
func ownAddresses(choice string) ([]netip.Prefix, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(interfaces, func(a, b net.Interface) int { return cmp.Compare(speedOf(b.Name), speedOf(a.Name)) })
	wanted, _ := netip.ParsePrefix(choice) // invalid, and so containing nothing, if it is a name
	var chosen []netip.Prefix
	var all []string
	for _, i := range interfaces {
		addresses, err := i.Addrs()
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if err != nil || i.Flags&net.FlagUp == 0 || prefix.Addr().IsLinkLocalUnicast() && prefix.Addr().Is6() {
				continue
			}
			all = append(all, i.Name+" "+prefix.String())
			if choice == i.Name || wanted.Contains(prefix.Addr()) || choice == "" && !prefix.Addr().IsLoopback() {
				chosen = append(chosen, prefix)
			}
		}
	}
	if choice != "" && chosen == nil {
		return nil, fmt.Errorf("FARSIDE_NETWORK=%q matches none of this host's networks: %s", choice, strings.Join(all, ", "))
	}
	return chosen, nil
}

// interfaceOf returns the name of the interface that has an address, or nothing.
func interfaceOf(address netip.Addr) string {
	interfaces, _ := net.Interfaces() // ownAddresses has reported any error
	for _, i := range interfaces {
		addresses, _ := i.Addrs()
		if slices.ContainsFunc(addresses, func(a net.Addr) bool { return strings.HasPrefix(a.String(), address.String()+"/") }) {
			return i.Name
		}
	}
	return ""
}

// speedOf returns an interface's megabits a second, or zero if it does not say.
func speedOf(name string) int {
	text, _ := os.ReadFile("/sys/class/net/" + name + "/speed")
	speed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return max(speed, 0)
}

// bestFirst orders a peer's addresses: those on one of this host's networks,
// the others, and last any that this host has too, as a container bridge's.
func bestFirst(theirs []netip.Addr, own []netip.Prefix) []netip.Addr {
	distance := func(address netip.Addr) int {
		switch {
		case slices.ContainsFunc(own, func(p netip.Prefix) bool { return p.Addr() == address }):
			return 2
		case slices.ContainsFunc(own, func(p netip.Prefix) bool { return p.Contains(address) }):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(theirs, func(a, b netip.Addr) int { return cmp.Compare(distance(a), distance(b)) })
	return theirs
}

// machineID is equal for processes that share a loopback interface, and zero if that cannot be told.
func machineID() (id [8]byte) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, linkErr := os.Readlink("/proc/self/ns/net")
	if err == nil && linkErr == nil {
		sum := sha256.Sum256(append(boot, namespace...))
		copy(id[:], sum[:])
	}
	return id
}
