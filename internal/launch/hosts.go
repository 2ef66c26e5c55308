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
		entries = append(entries, host.Name+":"+strconv.Itoa(host.Slots))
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
	if address, err := netip.ParseAddr(entry); err == nil && address.IsLoopback() {
		return Host{"localhost", 1}, nil // no launcher takes ::1
	}
	name, count, hasCount := strings.Cut(entry, ":")
	if !hostName.MatchString(name) {
		return Host{}, fmt.Errorf("%q is not a host's name or IPv4 address", entry)
	}
	if !hasCount {
		return Host{name, 1}, nil
	}
	slots, err := strconv.Atoi(count)
	if err != nil || slots < 1 || slots > job.MaxSize {
		return Host{}, fmt.Errorf("%q: want a number of slots from 1 to %d", entry, job.MaxSize)
	}
	return Host{name, slots}, nil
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
				entry += ":" + slots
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

// Slots returns the sum of the hosts' slots.
func (h Hosts) Slots() (total int) {
	for _, host := range h {
		total += host.Slots
	}
	return total
}

// deal returns the hosts that get any of a job's PEs, with those as their
// slots. PEs fill the slots in order, and go round again if there are more.
func (h Hosts) deal(pes int) (dealt Hosts) {
	if len(h) == 0 {
		return nil
	}
	rounds, rest := pes/h.Slots(), pes%h.Slots()
	for _, host := range h {
		extra := min(rest, host.Slots)
		rest -= extra
		if host.Slots = rounds*host.Slots + extra; host.Slots > 0 {
			dealt = append(dealt, host)
		}
	}
	return dealt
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
