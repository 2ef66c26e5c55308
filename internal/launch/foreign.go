package launch

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/internal/launch/placement"
)

// lacks says what a launcher cannot do of all that the job asks for, or nothing.
func (l Launcher) lacks(p plan) string {
	mapping := p.Placement.Mapping
	switch {
	case l == SSH:
		return ""
	case p.Restarts > 0:
		return "cannot do --restarts"
	case p.Check:
		return "cannot do --check"
	case p.VirtualHosts > 1:
		return "cannot do --virtual-hosts"
	case slices.ContainsFunc(p.Hosts, Host.isIPv6):
		return "does not take IPv6 addresses for hosts"
	case len(p.Parts) > 1 && (l == Srun || p.Hosts.includeAnother()):
		return `cannot be given programs that ":" joins`
	case l != Srun && slices.ContainsFunc(p.Parts, func(p part) bool { return slices.Contains(p.Args, ":") }):
		return `would start another program at the argument ":"`
	case mapping.CountsParts() && (l == Srun || l == Hydra && p.Hosts.includeAnother()), mapping.IsCyclic() && !p.Hosts.areEvenlyFilled():
		return "cannot do --map-by " + mapping.String() + " on these hosts"
	case l == Srun && srunUnits[p.Placement.Bound()] == "":
		return "cannot do --bind-to " + string(p.Placement.Bound())
	case l == Srun && !slices.Contains([]placement.Unit{placement.Slot, placement.Socket, p.Placement.Bound()}, p.Placement.Spread()):
		return "cannot do --map-by " + mapping.String() + " with this --bind-to"
	}
	return ""
}

// commandLine returns the arguments with which a launcher runs the job, and its variables. The programs must be binaries at absolute paths.
func (l Launcher) commandLine(p plan) (args, variables []string, err error) {
	if l == Srun {
		only := p.Parts[0]
		return slices.Concat(srunOptions(p), []string{only.Program.Path}, only.Args), slices.Concat(os.Environ(), p.Env), nil
	}
	partOptions := hydraPartOptions
	if l == Mpirun {
		args, partOptions = mpirunOptions(p), mpirunPartOptions
	} else if args, err = hydraOptions(p); err != nil {
		return nil, nil, err
	}
	for i, part := range p.Parts {
		if i > 0 {
			args = append(args, ":")
		}
		if pes := cmp.Or(part.PEs, p.PEs); pes > 0 {
			args = append(args, "-n", strconv.Itoa(pes))
		}
		if part.Dir != "" {
			args = append(args, "-wdir", part.Dir)
		}
		args = slices.Concat(args, partOptions(p, part), []string{part.Program.Path}, part.Args)
	}
	variables = os.Environ()
	if l == Mpirun && p.Hosts.differOnlyAfterADot() { // it would take them for one host
		variables = append(variables, "OMPI_MCA_orte_keep_fqdn_hostnames=1", "PRTE_MCA_prte_keep_fqdn_hostnames=1")
	}
	if l == Mpirun && !p.Hosts.includeAnother() { // it would spread the job over an allocation
		variables = append(variables, "OMPI_MCA_ras=^slurm", "PRTE_MCA_ras=^slurm")
	}
	return args, variables, nil
}

var srunUnits = map[placement.Unit]string{
	placement.None: "none", placement.Thread: "threads", placement.Core: "cores", placement.NUMA: "ldoms", placement.Socket: "sockets",
}

// srunOptions leaves each host's share to the allocation. Told a host for each
// task, Slurm would report every task as alone on its host.
func srunOptions(p plan) []string {
	mapping, distribution := p.Placement.Mapping, "block"
	options := []string{"--mpi=pmi2", "--ntasks=" + strconv.Itoa(p.PEs)}
	if len(p.Hosts) > 0 {
		options = append(options, "--nodes="+strconv.Itoa(len(p.Hosts)), "--nodelist="+strings.Join(p.Hosts.names(), ","))
	}
	if mapping.IsCyclic() {
		distribution = "cyclic"
	}
	if p.Placement.Spread() == placement.Socket {
		distribution += ":cyclic"
	}
	options = append(options, "--distribution="+distribution, "--kill-on-bad-exit", "--export=ALL", "--input=0")
	if mapping.PerUnit > 0 {
		options = append(options, "--ntasks-per-node="+strconv.Itoa(mapping.PerUnit))
	}
	if mapping.CPUsEach > 0 {
		options = append(options, "--cpus-per-task="+strconv.Itoa(mapping.CPUsEach))
	} else {
		options = append(options, "--overcommit")
	}
	if p.Tag {
		options = append(options, "--label")
	}
	if bound := p.Placement.Bound(); bound != placement.None || p.Placement.Binding != "" { // unasked, a Slurm that cannot bind would warn
		options = append(options, "--cpu-bind="+srunUnits[bound])
	}
	return options
}

func hydraOptions(p plan) (options []string, err error) {
	if p.Hosts.includeAnother() {
		options = hydraPlacement(p)
	} else if options, err = hydraPlacementHere(p); err != nil {
		return nil, err
	}
	if p.Tag {
		options = append(options, "-prepend-rank")
	}
	return append(options, hydraVariables("-genv", p.Env)...), nil
}

func hydraPlacement(p plan) []string {
	mapping, bound, spread := p.Placement.Mapping, p.Placement.Bound(), p.Placement.Spread()
	hosts, binding, each := p.Hosts.String(), string(bound), ""
	if mapping.IsCyclic() {
		hosts = strings.Join(p.Hosts.names(), ",")
	}
	if mapping.CPUsEach > 1 {
		each = ":" + strconv.Itoa(mapping.CPUsEach)
	}
	if bound.IsCPU() {
		binding += each
	}
	options := []string{"-hosts", hosts, "-bind-to", binding}
	switch {
	case bound == placement.None:
	case spread != placement.Slot:
		options = append(options, "-map-by", string(spread))
	case !bound.IsCPU(): // Hydra would deal the PEs over the units that it binds to
		options = append(options, "-map-by", "core"+each)
	}
	return options
}

// hydraPlacementHere keeps the job on this host, even in an allocation, and pins it as Farside would.
func hydraPlacementHere(p plan) ([]string, error) {
	options := []string{"-launcher", "fork", "-hosts", "localhost:" + strconv.Itoa(p.PEs), "-bind-to"}
	if p.Placement.Bound() == placement.None {
		return append(options, "none"), nil
	}
	here, err := placement.ThisHost()
	if err != nil {
		return nil, err
	}
	pins, err := p.Placement.Pins(here, p.PEs)
	if err != nil {
		return nil, failure{err, StatusUsage}
	}
	var sets []string
	for _, cpus := range pins {
		var numbers []string
		for _, cpu := range cpus {
			numbers = append(numbers, strconv.Itoa(cpu))
		}
		sets = append(sets, strings.Join(numbers, "+"))
	}
	return append(options, "user:"+strings.Join(sets, ",")), nil
}

func hydraPartOptions(_ plan, part part) []string { return hydraVariables("-env", part.Env) }

func hydraVariables(option string, pairs []string) (options []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		options = append(options, option, name, value)
	}
	return options
}

func mpirunOptions(p plan) []string {
	mapping, binding := p.Placement.Mapping, string(p.Placement.Bound())
	mapping.Unit = cmp.Or(mapping.Unit, p.Placement.Spread())
	if p.Placement.Bound() != placement.None {
		binding += ":overload-allowed"
	}
	options := []string{"--map-by", mapping.String(), "--bind-to", binding, "--allow-run-as-root"}
	switch {
	case !p.Hosts.includeAnother(): // with several hosts, Open MPI 5 would then put all PEs on the first
		options = append(options, "--oversubscribe")
	case mapping.CountsParts():
		options = append(options, "--host", strings.Join(p.Hosts.names(), ":*,")+":*")
	default:
		options = append(options, "--host", p.Hosts.String())
	}
	if p.Tag {
		options = append(options, "--tag-output")
	}
	return options
}

// Unlike the other two, mpirun passes on only the variables that it is given.
// Those that describe this host, this login or mpirun itself stay behind.
var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	staysBehind  = regexp.MustCompile(`^(_|HOSTNAME|PWD|DISPLAY|(SSH|OMPI|PMIX|PMI)_.*)$`)
)

func mpirunPartOptions(p plan, part part) (options []string) {
	given := map[string]string{} // bare names keep the inherited values out of ps
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); variableName.MatchString(name) && !staysBehind.MatchString(name) {
			given[name] = name
		}
	}
	for _, pair := range slices.Concat(p.Env, part.Env) {
		name, _, _ := strings.Cut(pair, "=")
		given[name] = pair
	}
	for _, variable := range slices.Sorted(maps.Values(given)) {
		options = append(options, "-x", variable)
	}
	return options
}
