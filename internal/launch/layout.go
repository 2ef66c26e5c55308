package launch

import (
	"slices"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/launch/placement"
)

// layOut settles the job's size, and returns the hosts that get PEs, with those as their slots.
// Where only the hosts can count their slots, it leaves the size as given and the slots at zero.
func layOut(cfg Config) (hosts Hosts, pes int, err error) {
	mapping := cfg.Placement.Mapping
	hosts = slices.Clone(cfg.Hosts)
	if mapping.CountsParts() && hosts.includeAnother() {
		for i := range hosts {
			hosts[i].Slots = 0
		}
		return hosts, cfg.PEs, nil
	}
	var slots []int
	for i, host := range hosts {
		if mapping.PerUnit > 0 {
			host.Slots = mapping.PerUnit
		}
		slots, hosts[i].Slots = append(slots, host.Slots), 0
	}
	if len(hosts) == 0 || mapping.CountsParts() {
		here, err := slotsHere(cfg.Placement)
		if err != nil {
			return nil, 0, err
		}
		hosts, slots = nil, []int{here}
	}
	hostOf, err := mapping.Deal(slots, cfg.PEs)
	if err != nil {
		return nil, 0, failure{err, StatusUsage}
	}
	if hosts != nil {
		for _, host := range hostOf {
			hosts[host].Slots++
		}
	}
	return slices.DeleteFunc(hosts, func(h Host) bool { return h.Slots == 0 }), len(hostOf), nil
}

// slotsHere returns how many PEs this host takes, unless the user says.
func slotsHere(policy placement.Policy) (slots int, err error) {
	var here placement.Host
	if policy.Mapping.PerUnit > 0 {
		here, err = placement.ThisHost()
	}
	return policy.Slots(here, sys.Cores()), err
}
