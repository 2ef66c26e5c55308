// Package env reads the settings that a job takes from its environment.
package env

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
)

// Settings are the values of OpenSHMEM's environment variables, and Farside's own.
type Settings struct {
	Version, Info, Debug bool
	SymmetricSize        int64  // bytes for each PE; 0 if not set
	Network, Carrier     string // empty if not set
	Ports                Ports
	InClear              bool // encryption is off
	Chaos                Seed
}

type setting struct {
	name    string // follows one of the prefixes, unless it is Farside's own
	meaning string
	store   func(s *Settings, value string) error
}

// prefixes are in order of precedence. SMA_ is the standard's older spelling.
var prefixes = []string{"SHMEM_", "SMA_"}

var table = []setting{
	{"VERSION", "if set, print the version at start",
		func(s *Settings, _ string) error { s.Version = true; return nil }},
	{"INFO", "if set, print these settings at start",
		func(s *Settings, _ string) error { s.Info = true; return nil }},
	{"DEBUG", "if set, print each PE's pid at start, and its allocations",
		func(s *Settings, _ string) error { s.Debug = true; return nil }},
	{"SYMMETRIC_SIZE", "bytes each PE needs, such as 1.5G; only checked against memory, as the heap grows on demand",
		func(s *Settings, value string) (err error) { s.SymmetricSize, err = parseSize(value); return err }},
	{ownPrefix + "NETWORK", "interface or network between hosts, such as ib0 or 10.1.0.0/16; by default the fastest that works",
		func(s *Settings, value string) error { s.Network = value; return nil }},
	{PortsVariable, "ports that PEs may listen on between hosts, such as 20000-20099, one for each PE of a host; by default any",
		func(s *Settings, value string) (err error) { s.Ports, err = parsePorts(value); return err }},
	{ownPrefix + "CARRIER", "tcp, ucx or libfabric between hosts; by default the one that suits the hardware of all",
		func(s *Settings, value string) error {
			s.Carrier = value
			if value != "" && value != "tcp" && value != "ucx" && value != "libfabric" {
				return errors.New("want tcp, ucx or libfabric")
			}
			return nil
		}},
	{ownPrefix + "ENCRYPT", "on or off; off sends data between hosts in the clear and unauthenticated, for a network that you trust",
		func(s *Settings, value string) error {
			s.InClear = value == "off"
			if value != "" && value != "on" && value != "off" {
				return errors.New("want on or off")
			}
			return nil
		}},
	{TraceVariable, "record every call in this file, as Chrome trace JSON", func(*Settings, string) error { return nil }},
	{TraceSizeVariable, "bytes at which a trace stops, such as 2G; by default 256M",
		func(_ *Settings, value string) error { _, err := parseTraceSize(value); return err }},
	{ProfileVariable, "keep the totals of each line's calls in this file, for farside report", func(*Settings, string) error { return nil }},
	{ChaosVariable, "a seed with which to deliver operations late and out of order, as farside run --chaos sets it",
		func(s *Settings, value string) error {
			if value == "" {
				return nil
			}
			return s.Chaos.Set(value)
		}},
}

// TraceVariable names the file of a trace. Whoever makes a host's shared memory reads it.
const TraceVariable = ownPrefix + "TRACE"

// ProfileVariable is the same for a profile.
const ProfileVariable = ownPrefix + "PROFILE"

const ownPrefix = "FARSIDE_"

// PrefixVariable names the installation in which the Java binding finds its native library.
const PrefixVariable = ownPrefix + "PREFIX"

// lookup returns the variable that gives the setting its value.
func (s setting) lookup() (variable, value string, ok bool) {
	if strings.HasPrefix(s.name, ownPrefix) {
		value, ok = os.LookupEnv(s.name)
		return s.name, value, ok
	}
	for _, prefix := range prefixes {
		if value, ok := os.LookupEnv(prefix + s.name); ok {
			return prefix + s.name, value, true
		}
	}
	return prefixes[0] + s.name, "", false
}

// Read returns the settings of this process. An error names the variable and
// its value.
func Read() (Settings, error) {
	var settings Settings
	for _, s := range table {
		variable, value, ok := s.lookup()
		if !ok {
			continue
		}
		if err := s.store(&settings, value); err != nil {
			return Settings{}, fmt.Errorf("%s=%q: %w", variable, value, err)
		}
	}
	return settings, nil
}

// Describe returns a table with a line for each setting: its variable, its
// current value and its meaning. The last line ends in a newline.
func Describe() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range table {
		variable, value, ok := s.lookup()
		shown := "unset"
		if ok {
			shown = fmt.Sprintf("%q", value)
			if err := s.store(&Settings{}, value); err != nil {
				shown += " (invalid)"
			}
		}
		_, _ = fmt.Fprintf(columns, "%s\t%s\t%s\n", variable, shown, s.meaning)
	}
	_ = columns.Flush() // a Builder takes every write
	return text.String()
}
