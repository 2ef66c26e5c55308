package boot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// ownAddresses returns this host's addresses, the likeliest to serve a peer well
// first. Choice, if not empty, is the name of an interface or a network.
func ownAddresses(choice string) ([]hostAddress, error) {
	all, err := hostAddresses()
	if err != nil {
		return nil, err
	}
	wanted, _ := netip.ParsePrefix(choice) // invalid, and so containing nothing, if it is a name
	var chosen []hostAddress
	var names []string
	for _, a := range all {
		names = append(names, a.on.name+" "+a.String())
		if choice == a.on.name || wanted.Contains(a.Addr()) || choice == "" && !a.Addr().IsLoopback() {
			chosen = append(chosen, a)
		}
	}
	if choice != "" && chosen == nil {
		return nil, fmt.Errorf("FARSIDE_NETWORK=%q matches none of this host's networks: %s", choice, strings.Join(names, ", "))
	}
	return likeliestFirst(chosen, speedOf), nil
}

// likeliestFirst orders addresses by their reach, and then the fastest first. A card has room for only
// so many, so each subnet has one of its addresses ahead of any subnet's second.
func likeliestFirst(addresses []hostAddress, speedOf func(name string) int) []hostAddress {
	isKnown := map[*netInterface]bool{}
	for _, a := range addresses {
		if !isKnown[a.on] && a.on.reach != inward {
			a.on.speed, isKnown[a.on] = speedOf(a.on.name), true
		}
	}
	slices.SortStableFunc(addresses, func(a, b hostAddress) int {
		return cmp.Or(cmp.Compare(a.on.reach, b.on.reach), cmp.Compare(b.on.speed, a.on.speed))
	})
	var firsts, others []hostAddress
	isTaken := map[netip.Prefix]bool{}
	for _, a := range addresses {
		if isTaken[a.Masked()] {
			others = append(others, a)
		} else {
			firsts = append(firsts, a)
		}
		isTaken[a.Masked()] = true
	}
	return append(firsts, others...)
}

// interfaceOf returns the name of the interface that has an address, or nothing.
func interfaceOf(address netip.Addr) string {
	all, _ := hostAddresses() // ownAddresses has reported any error
	for _, a := range all {
		if a.Addr() == address {
			return a.on.name
		}
	}
	return ""
}

// bestFirst orders a peer's addresses by where this host would send a call to each.
func bestFirst(theirs []netip.Addr, own []hostAddress) []netip.Addr {
	const sharedSubnet, router, ownBridge, itself = 0, 1, 2, 3
	distance := func(address netip.Addr) int {
		switch {
		case slices.ContainsFunc(own, func(a hostAddress) bool { return a.Addr() == address }):
			return itself
		case slices.ContainsFunc(own, func(a hostAddress) bool { return a.Contains(address) && a.on.reach != inward }):
			return sharedSubnet
		case slices.ContainsFunc(own, func(a hostAddress) bool { return a.Contains(address) }):
			return ownBridge
		}
		return router
	}
	slices.SortStableFunc(theirs, func(a, b netip.Addr) int { return cmp.Compare(distance(a), distance(b)) })
	return theirs
}

// countEquals returns how many of a peer's best addresses this host would call through interfaces that nothing tells apart.
func countEquals(best []netip.Addr, own []hostAddress) (equals int) {
	var first *netInterface
	for _, address := range best {
		i := slices.IndexFunc(own, func(a hostAddress) bool { return a.Contains(address) && a.Addr() != address })
		if i < 0 {
			break
		}
		on := own[i].on
		if first = cmp.Or(first, on); on.reach != first.reach || on.speed != first.speed {
			break
		}
		equals++
	}
	return equals
}

// machineID is equal for processes that share a loopback interface and abstract sockets, and zero if that cannot be told.
func machineID() (id [8]byte) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, linkErr := os.Readlink("/proc/self/ns/net")
	if err == nil && linkErr == nil {
		sum := sha256.Sum256(append(boot, namespace...))
		copy(id[:], sum[:])
	}
	return id
}
