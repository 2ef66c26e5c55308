package main

import "strings"

// An option is one of oshrun's. The flags of farside run need no entry.
type option struct {
	names  string // without dashes
	values int    // how many words follow it
	apply  func(l *runLine, values []string) error
	help   string
}

var oshrunOptions = []option{
	{"np c", 1, setFlag("pes"), "the same as -n"},
	{"N ppn npernode", 1, setPerHost, "the slots of each host; with no hosts, the number of PEs unless -n gives it"},
	{"host", 1, setFlag("hosts"), "the same as --hosts"},
	{"machinefile f", 1, setFlag("hostfile"), "the same as --hostfile"},
	{"tag-output prepend-rank l", 0, setFlag("tag"), "the same as --tag"},
	{"wd", 1, setFlag("wdir"), "the same as --wdir"},
	{"genv", 2, setJobVariable, "NAME value: the same as -x NAME=value, for all programs of the job"},
	{"bind-to", 1, setPinning, "also takes hwthread for core, and socket, numa and the like for none"},
	{"showme show", 0, func(l *runLine, _ []string) error { l.wantsShow = true; return nil }, "print the farside run command, and run nothing"},
	{"version V", 0, func(l *runLine, _ []string) error { l.wantsVersion = true; return nil }, "print the version"},
	{"help h", 0, func(l *runLine, _ []string) error { l.wantsHelp = true; return nil }, "print this text"},
	{"oversubscribe allow-run-as-root use-hwthread-cpus report-bindings", 0, ignore, "ignored"},
	{"display-map bynode byslot bycore genvall envall quiet q verbose v", 0, ignore, "ignored"},
	{"map-by rank-by prefix launcher", 1, ignore, "ignored, with one value"},
	{"mca gmca omca pmixmca prtemca", 2, ignore, "ignored, with a name and a value"},
}

func ignore(*runLine, []string) error { return nil }

// setFlag passes an option on to a flag of farside run.
func setFlag(name string) func(*runLine, []string) error {
	return func(l *runLine, values []string) error {
		if len(values) == 0 {
			return l.set(name, l.run.Flags().Lookup(name).NoOptDefVal)
		}
		return l.set(name, values[0])
	}
}

func setJobVariable(l *runLine, values []string) error {
	pair := values[0] + "=" + values[1]
	l.jobEnv = append(l.jobEnv, pair)
	return l.set("env", pair)
}

func setPerHost(l *runLine, values []string) error { return (*peCount)(&l.perHost).Set(values[0]) }

func setPinning(l *runLine, values []string) error {
	unit, _, _ := strings.Cut(values[0], ":") // as in core:overload-allowed
	switch unit {
	case "hwthread":
		unit = "core"
	case "socket", "package", "numa", "board", "l1cache", "l2cache", "l3cache":
		unit = "none"
	}
	return l.set("bind-to", unit)
}
