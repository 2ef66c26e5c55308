package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/launch"
)

// newRunCommand returns farside run, whose flags are oshrun's too.
func newRunCommand() *cobra.Command { return newRunCommandFor(new(launch.Config)) }

// newRunCommandFor has the flags fill in cfg.
func newRunCommandFor(cfg *launch.Config) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] PROGRAM [args]",
		Short: "Run a program on several PEs",
		Long: `Run starts PROGRAM once for each PE, and exits with the job's status.

PROGRAM is a binary, by path or on PATH, or a Go package folder or .go file,
which is built once. All that follows PROGRAM is passed to it.`,
		Example: "  farside run -n 4 ./examples/squares",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("run needs a program, as in: farside run -n 4 ./program")
			}
			if _, err := strconv.ParseUint(args[0], 10, 64); err == nil && cfg.Chaos.IsSet {
				return fmt.Errorf("a seed is joined to its flag, as in --chaos=%s; write ./%[1]s for a program of that name", args[0])
			}
			if err := enter(cfg.Dir); err != nil {
				return err
			}
			if err := settleNode(&cfg.Join, cmd.Flags().Changed); err != nil {
				return err
			}
			cfg.Program, cfg.Args = args[0], args[1:]
			cfg.Env = append(javaVariables(), cfg.Env...)
			return exitStatus(launch.Run(*cfg))
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.VarP((*peCount)(&cfg.PEs), "pes", "n", "number of PEs; one for each core unless given")
	flags.VarP(&cfg.Hosts, "hosts", "H", "run on these hosts; one PE for each slot unless given")
	flags.Func("hostfile", "add the hosts of `FILE`, one on each line", cfg.Hosts.AddFile)
	flags.Var(&cfg.Launcher, "launcher", "what starts the PEs on those hosts; the best at hand unless given")
	flags.StringVar(&cfg.Join.Address, "join", "", "be one node of a job whose node 0 listens at `HOST:PORT`; -n is then this node's PEs, and FARSIDE_SECRET must be set")
	flags.Var((*peCount)(&cfg.Join.Nodes), "nodes", "how many nodes join")
	flags.Var((*wholeNumber)(&cfg.Join.Node), "node", "this node's number, from 0; "+nodeVariable+" unless given")
	flags.Var((*wholeNumber)(&cfg.Restarts), "restarts", "run the job again, up to N times, if a PE is killed or a link is lost")
	flags.BoolVar(&cfg.Tag, "tag", false, "prefix each line of output with its PE")
	flags.Var(&cfg.Placement.Mapping, "map-by", "deal the PEs out by slot, node, socket, numa or core; ppr:N: puts N on each, and PE=N gives each N cores")
	flags.Var(&cfg.Placement.Binding, "bind-to", "pin each PE to a core, a socket, a numa node, or none")
	flags.VarP((*variables)(&cfg.Env), "env", "x", "set a variable for the PEs, which inherit all others")
	flags.Var((*peCount)(&cfg.VirtualHosts), "virtual-hosts", "split the PEs over N hosts that talk over loopback, at most one for each PE")
	flags.StringVar(&cfg.Trace, "trace", "", "record every call in `FILE`, as Chrome trace JSON")
	flags.StringVar(&cfg.Profile, "profile", "", "keep the totals of each line's calls in `FILE`, for farside report")
	flags.BoolVar(&cfg.Check, "check", false, "report data races between library calls; oshcc --check also sees loads and stores")
	flags.VarPF((*chaosSeed)(&cfg.Chaos), "chaos", "", "deliver operations as late and as out of order as OpenSHMEM allows").NoOptDefVal = anySeed
	flags.Var((*timeout)(&cfg.Timeout), "timeout", "report what each PE is doing and end the job, if it runs for longer")
	flags.StringVar(&cfg.Dir, "wdir", "", "change to `DIR` first")
	return cmd
}

// nodeVariable is the number that Kubernetes gives each pod of an Indexed Job.
const nodeVariable = "JOB_COMPLETION_INDEX"

func settleNode(join *launch.Join, isGiven func(flag string) bool) error {
	text := os.Getenv(nodeVariable)
	switch {
	case !isGiven("join") && (isGiven("nodes") || isGiven("node")):
		return errors.New("--nodes and --node go with --join HOST:PORT; to start a job on several hosts from here, use --hosts")
	case !isGiven("join"):
		return nil
	case join.Address == "":
		return errors.New("--join is empty; want node 0's HOST:PORT")
	case isGiven("node"):
		return nil
	case text == "":
		return fmt.Errorf("--join needs --node, or %s, to say which node this is", nodeVariable)
	}
	if err := (*wholeNumber)(&join.Node).Set(text); err != nil {
		return fmt.Errorf("%s=%q: %w", nodeVariable, text, err)
	}
	return nil
}

func enter(folder string) error {
	if folder == "" {
		return nil
	}
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if err := os.Chdir(folder); err != nil {
		return fmt.Errorf("cannot work in %q: %w", folder, errors.Unwrap(err))
	}
	return os.Setenv("PWD", absolute)
}

// variables is a flag value that gathers NAME=value pairs.
type variables []string

func (v *variables) String() string { return strings.Join(*v, " ") }

func (*variables) Type() string { return "NAME[=value]" }

func (v *variables) Set(text string) error {
	name, _, hasValue := strings.Cut(text, "=")
	if name == "" {
		return errors.New("want NAME or NAME=value")
	}
	if hasValue { // a bare name is inherited anyway
		*v = append(*v, text)
	}
	return nil
}

// A peCount is a flag value that holds the size of a job.
type peCount int

func (n *peCount) String() string { return strconv.Itoa(int(*n)) }

func (*peCount) Type() string { return "N" }

func (n *peCount) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 || count > job.MaxSize {
		return fmt.Errorf("want a number from 1 to %d", job.MaxSize)
	}
	*n = peCount(count)
	return nil
}

// A wholeNumber is a flag value that may be zero.
type wholeNumber int

func (n *wholeNumber) String() string { return strconv.Itoa(int(*n)) }

func (*wholeNumber) Type() string { return "N" }

func (n *wholeNumber) Set(text string) error {
	number, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("want a whole number, 0 or more")
	}
	*n = wholeNumber(number)
	return nil
}

// A chaosSeed is a flag value that picks a seed unless it is given one.
type chaosSeed env.Seed

const anySeed = "random"

func (s *chaosSeed) String() string { return (*env.Seed)(s).String() }

func (*chaosSeed) Type() string { return "SEED" }

func (s *chaosSeed) Set(text string) error {
	if text == anySeed {
		text = strconv.Itoa(rand.IntN(1_000_000)) // short enough to retype
	}
	return (*env.Seed)(s).Set(text)
}

// A timeout is a flag value that holds a positive duration.
type timeout time.Duration

func (d *timeout) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*timeout) Type() string { return "DURATION" }

func (d *timeout) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("want a positive duration with a unit, such as 30s or 5m")
	}
	*d = timeout(duration)
	return nil
}
