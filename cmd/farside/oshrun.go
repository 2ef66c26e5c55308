package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/launch"
)

// oshrun is farside run, with its options also spelled as other launchers spell them.
func oshrun(args []string) error {
	line := newRunLine()
	program, err := line.parse(args)
	switch {
	case err != nil:
		return err
	case line.wantsHelp || line.wantsVersion:
		err = line.answer()
	case len(program) == 0 && !line.wantsShow:
		err = errors.New("no program to run, as in: oshrun -np 4 ./program")
	case slices.Contains(program, separator):
		err = runParts(args)
	case line.wantsShow:
		_, err = fmt.Println(shellLine(slices.Concat([]string{"farside", "run"}, line.given, program)))
	default:
		err = line.run.RunE(line.run, program)
	}
	return err
}

// answer prints the help or the version.
func (l *runLine) answer() (err error) {
	if l.wantsHelp {
		_, err = fmt.Print(oshrunHelp(l.run))
	} else {
		_, err = fmt.Println("oshrun (Farside)", env.Version())
	}
	return err
}

// A runLine is the farside run command that oshrun's options add up to.
type runLine struct {
	run     *cobra.Command
	config  *launch.Config
	given   []string // its flags so far
	jobEnv  []string // the variables of -genv
	perHost int
	ranking string // of --rank-by

	wantsHelp, wantsVersion, wantsShow bool
}

func newRunLine() *runLine {
	config := new(launch.Config)
	return &runLine{run: newRunCommandFor(config), config: config}
}

// parse applies the options, each with one dash or two, and returns the program and its arguments.
func (l *runLine) parse(args []string) (program []string, err error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		word := args[0]
		args = args[1:]
		if word == "--" {
			break
		}
		if args, err = l.parseOption(word, args); err != nil {
			return nil, err
		}
	}
	if l.ranking != "" && !l.config.Placement.RanksBy(l.ranking) {
		return nil, fmt.Errorf("--rank-by %s is not supported with this mapping, as ranks follow the order of --map-by", l.ranking)
	}
	if l.perHost > 0 {
		err = l.applyPerHost()
	}
	return args, err
}

// applyPerHost comes last, as hosts may follow the option.
func (l *runLine) applyPerHost() error {
	hosts := l.run.Flags().Lookup("hosts").Value.(*launch.Hosts)
	if len(*hosts) == 0 {
		if l.run.Flags().Changed("pes") {
			return nil
		}
		return l.set("pes", strconv.Itoa(l.perHost))
	}
	for i := range *hosts {
		(*hosts)[i].Slots = l.perHost
	}
	l.given = slices.DeleteFunc(l.given, func(flag string) bool { return strings.HasPrefix(flag, "--host") })
	l.given = append(l.given, "--hosts="+hosts.String())
	return nil
}

func (l *runLine) parseOption(word string, args []string) (rest []string, err error) {
	spelling, attached, hasAttached := strings.Cut(word, "=")
	name := strings.TrimPrefix(spelling[1:], "-")
	opt, ok := l.find(name)
	if !ok && len(word) > 2 && word[2] >= '0' && word[2] <= '9' { // as in -n4
		spelling, attached, hasAttached = word[:2], word[2:], true
		opt, ok = l.find(word[1:2])
	}
	if !ok {
		return nil, fmt.Errorf("unknown option %s (see oshrun --help)", word)
	}
	var values []string
	if hasAttached {
		values = []string{attached}
	}
	missing := max(opt.values-len(values), 0)
	if missing > len(args) {
		return nil, fmt.Errorf("%s needs %s", spelling, []string{1: "a value", 2: "a name and a value"}[opt.values])
	}
	values = append(values, args[:missing]...)
	if err := opt.apply(l, values); err != nil {
		return nil, fmt.Errorf("%s %s: %w", spelling, shellLine(values), err)
	}
	return args[missing:], nil
}

// find looks among oshrun's own options, then among the flags of farside run.
func (l *runLine) find(name string) (option, bool) {
	for _, opt := range oshrunOptions {
		if slices.Contains(strings.Fields(opt.names), name) {
			return opt, true
		}
	}
	flag := l.run.Flags().Lookup(name)
	if len(name) == 1 {
		flag = l.run.Flags().ShorthandLookup(name)
	}
	switch {
	case flag == nil:
		return option{}, false
	case flag.NoOptDefVal != "":
		return option{apply: setFlag(flag.Name)}, true
	}
	return option{values: 1, apply: setFlag(flag.Name)}, true
}

// set gives a flag of farside run a value.
func (l *runLine) set(name, value string) error {
	flag := l.run.Flags().Lookup(name)
	flag.Changed = true
	l.given = append(l.given, "--"+name+"="+value)
	return flag.Value.Set(value)
}

func oshrunHelp(run *cobra.Command) string {
	var help strings.Builder
	help.WriteString("Usage: oshrun [options] PROGRAM [args] [: [options] PROGRAM [args]]...\n\nRuns PROGRAM on several PEs. Any option takes one dash or two.\n")
	help.WriteString("A \":\" joins programs in one job. Each needs its own -np, and may have its own -x and -wdir.\n\n")
	help.WriteString(run.Flags().FlagUsages() + "\nAs other launchers spell them:\n")
	for _, opt := range oshrunOptions {
		if opt.help != "" {
			fmt.Fprintf(&help, "  -%s\n        %s\n", strings.Join(strings.Fields(opt.names), ", -"), opt.help)
		}
	}
	return help.String()
}
