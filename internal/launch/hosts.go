package launch

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/internal/base/textfile"
	"github.com/farside/farside/internal/host/job"
)

// A Host is a machine, and the number of PEs that it is meant to take.
type Host struct {
	Name  string
	Slots int
}

// Hosts are where a job runs. A pointer to them is a flag value.
type Hosts []Host

// A host's name is an argument to ssh, so it must not look like an option.
var hostName = regexp.MustCompile(`^\w[\w.@-]*$`)

func (h *Hosts) String() string {
	var entries []string
	for _, host := range *h {
		entries = append(entries, withSlots(host.Name, strconv.Itoa(host.Slots)))
	}
	return strings.Join(entries, ",")
}

// Type shows what Set accepts.
func (*Hosts) Type() string { return "HOST[:slots],..." }

// Set adds a list of hosts. One that comes again gains slots.
func (h *Hosts) Set(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		host, err := parseHost(entry)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(*h, func(other Host) bool { return other.Name == host.Name }); i >= 0 {
			(*h)[i].Slots += host.Slots
		} else {
			*h = append(*h, host)
		}
	}
	return nil
}

func parseHost(entry string) (Host, error) {
	name, count, hasCount := entry, "", false
	if inside, rest, found := strings.Cut(entry, "]"); found && entry[0] == '[' {
		name = inside[1:]
		if count, hasCount = strings.CutPrefix(rest, ":"); !hasCount && rest != "" {
			name = entry
		}
	} else if !(Host{Name: entry}).isIPv6() {
		name, count, hasCount = strings.Cut(entry, ":")
	}
	host := Host{name, 1}
	if !hostName.MatchString(name) && !host.isIPv6() {
		return Host{}, fmt.Errorf("%q is not a host's name or address", entry)
	}
	if host.isIPv6() && isThisHost(name) {
		host.Name = "localhost" // which every launcher takes
	}
	if !hasCount {
		return host, nil
	}
	var err error
	if host.Slots, err = strconv.Atoi(count); err != nil || host.Slots < 1 || host.Slots > job.MaxSize {
		return Host{}, fmt.Errorf("%q: want a number of slots from 1 to %d", entry, job.MaxSize)
	}
	return host, nil
}

func (h Host) isIPv6() bool {
	address, err := netip.ParseAddr(h.Name)
	return err == nil && address.Is6() && (address.Zone() == "" || hostName.MatchString(address.Zone()))
}

// withSlots writes an entry that parseHost reads.
func withSlots(name, slots string) string {
	if (Host{Name: name}).isIPv6() {
		name = "[" + name + "]"
	}
	return name + ":" + slots
}

// AddFile adds the hosts of a file. Each line is HOST, HOST:slots as for Hydra,
// or HOST slots=N as for Open MPI. A # starts a comment.
func (h *Hosts) AddFile(path string) error {
	text, err := textfile.Read(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	found := false
	for number, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		entry := words[0]
		for _, word := range words[1:] {
			if slots, ok := strings.CutPrefix(word, "slots="); ok {
				entry = withSlots(entry, slots)
			} else if !strings.HasPrefix(strings.ReplaceAll(word, "-", "_"), "max_slots=") {
				return fmt.Errorf("line %d: want slots=N after the host, not %q", number+1, word)
			}
		}
		if err := h.Set(entry); err != nil {
			return fmt.Errorf("line %d: %w", number+1, err)
		}
		found = true
	}
	if !found {
		return errors.New("it names no host")
	}
	return nil
}

func (h Hosts) names() (names []string) {
	for _, host := range h {
		names = append(names, host.Name)
	}
	return names
}

// areEvenlyFilled reports whether the slots are what dealing to each host in turn gives.
func (h Hosts) areEvenlyFilled() bool {
	return len(h) == 0 || slices.IsSortedFunc(h, func(a, b Host) int { return b.Slots - a.Slots }) && h[0].Slots-h[len(h)-1].Slots <= 1
}

// differOnlyAfterADot reports whether two names do so. This host's own counts too.
func (h Hosts) differOnlyAfterADot() bool {
	own, _ := os.Hostname()
	byLabel := map[string]string{}
	for _, name := range append(h.names(), own) {
		label, _, hasDot := strings.Cut(name, ".")
		if _, err := netip.ParseAddr(name); err == nil || !hasDot {
			continue
		}
		if other, found := byLabel[label]; found && other != name {
			return true
		}
		byLabel[label] = name
	}
	return false
}

func (h Hosts) includeAnother() bool {
	return slices.ContainsFunc(h, func(host Host) bool { return !isThisHost(host.Name) })
}

// isThisHost goes by the name alone, and asks no resolver.
func isThisHost(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback()
	}
	own, _ := os.Hostname() // without one, only localhost matches
	short, _, _ := strings.Cut(own, ".")
	return strings.EqualFold(name, "localhost") || strings.EqualFold(name, own) || strings.EqualFold(name, short)
}
