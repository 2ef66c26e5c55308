package main

import (
	"errors"
	"os"
	"regexp"

	"github.com/farside/farside/internal/launch/placement"
)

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
	{"bynode", 0, mapBy(placement.Node), "the same as --map-by node"},
	{"byslot", 0, mapBy(placement.Slot), "the same as --map-by slot"},
	{"bycore", 0, mapBy(placement.Core), "the same as --map-by core"},
	{"rank-by", 1, setRanking, "accepted if --map-by gives that order anyway"},
	{"launcher", 1, setLauncher, ""},
	{"mca gmca omca prtemca", 2, setParameter, "NAME value: a parameter for Open MPI, if the job uses that; its policies for mapping and binding apply to any job"},
	{"showme show", 0, func(l *runLine, _ []string) error { l.wantsShow = true; return nil }, "print the farside run command, and run nothing"},
	{"version V", 0, func(l *runLine, _ []string) error { l.wantsVersion = true; return nil }, "print the version"},
	{"help h", 0, func(l *runLine, _ []string) error { l.wantsHelp = true; return nil }, "print this text"},
	{"oversubscribe allow-run-as-root use-hwthread-cpus report-bindings", 0, ignore, "ignored"},
	{"display-map genvall envall quiet q verbose v", 0, ignore, "ignored"},
	{"prefix", 1, ignore, "ignored, with one value"},
	{"pmixmca", 2, ignore, "ignored, with a name and a value"},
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

func mapBy(unit placement.Unit) func(*runLine, []string) error {
	return func(l *runLine, _ []string) error { return l.set("map-by", string(unit)) }
}

// setLauncher also takes Hydra's word for this host alone.
func setLauncher(l *runLine, values []string) error {
	if values[0] == "fork" {
		return nil
	}
	return l.set("launcher", values[0])
}

// Of Open MPI's parameters, those with these names place PEs.
var (
	placingParameter = regexp.MustCompile(`^(?:rmaps|hwloc)_(?:base_|default_)?(.*)`)
	optionOfPolicy   = map[string]string{"mapping_policy": "map-by", "binding_policy": "bind-to", "ranking_policy": "rank-by"}
	changesNothing   = regexp.MustCompile(`^oversubscribe$|hwthreads|report|display|verbose`)
)

// setParameter leaves a parameter where mpirun and an MPI in the program look for it.
func setParameter(l *runLine, values []string) error {
	match := placingParameter.FindStringSubmatch(values[0])
	switch {
	case match == nil:
		return os.Setenv("OMPI_MCA_"+values[0], values[1])
	case changesNothing.MatchString(match[1]):
		return nil
	case optionOfPolicy[match[1]] == "rank-by":
		return setRanking(l, values[1:])
	case optionOfPolicy[match[1]] != "":
		return l.set(optionOfPolicy[match[1]], values[1])
	}
	return errors.New("this parameter places PEs, and is not supported; use --map-by and --bind-to")
}

func setRanking(l *runLine, values []string) error {
	l.ranking = values[0]
	return nil
}
