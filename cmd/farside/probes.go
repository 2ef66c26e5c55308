package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farside/farside/internal/base/textfile"
	"github.com/farside/farside/internal/observe/probes"
)

func newProbesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probes",
		Short: "Make tapsets and scripts from a descriptor of probes, or check it",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newProbesGenCommand(), newProbesCheckCommand())
	return cmd
}

// oneFile accepts a single argument, and otherwise says what is wanted.
func oneFile(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s needs one %s (see %s --help)", cmd.Name(), what, cmd.CommandPath())
		}
		return nil
	}
}

// A probeSource is the flags that say which probes are meant.
type probeSource struct {
	probes.Target
	only []string
}

func (s *probeSource) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.Library, "lib", "", "`path` of the library or program that has the probes")
	flags.StringVar(&s.Prefix, "prefix", "", "the `name` before each probe's, such as hotspot.jni (default: the provider)")
	flags.StringVar(&s.Provider, "provider", "", "the probes' provider `name` (default: the prefix with _ for ., else the best match)")
	flags.StringSliceVar(&s.only, "only", nil, "take only the functions that match these `patterns`, such as 'Get*,FindClass'")
}

// load reads the descriptor and, if there is a library, matches the two and settles the names.
func (s *probeSource) load(file string) (list []probes.Probe, undescribed int, err error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, 0, err
	}
	functions, err := probes.Parse(file, text)
	if err != nil {
		return nil, 0, err
	}
	if functions, err = selectFunctions(functions, s.only); err != nil {
		return nil, 0, err
	}
	list = probes.List(functions)
	if s.Library == "" {
		return list, 0, nil
	}
	lib, err := probes.ReadLibrary(s.Library)
	if err != nil {
		return nil, 0, err
	}
	s.Provider = cmp.Or(s.Provider, strings.ReplaceAll(s.Prefix, ".", "_"), lib.Provider(list))
	s.Prefix = cmp.Or(s.Prefix, s.Provider)
	undescribed, err = lib.Match(list, s.Provider)
	return list, undescribed, err
}

func selectFunctions(functions []probes.Function, patterns []string) ([]probes.Function, error) {
	if len(patterns) == 0 {
		return functions, nil
	}
	isWanted := map[string]bool{}
	for _, pattern := range patterns {
		found := false
		for _, f := range functions {
			if matches, _ := path.Match(pattern, f.Name); matches { // a bad pattern matches nothing
				isWanted[f.Name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("--only %q matches no function of the descriptor", pattern)
		}
	}
	return slices.DeleteFunc(functions, func(f probes.Function) bool { return !isWanted[f.Name] }), nil
}

var probeFormats = map[string]func([]probes.Probe, probes.Target) (string, error){
	"stap": probes.Tapset, "bpftrace": probes.Bpftrace, "markdown": probes.Markdown,
}

func newProbesGenCommand() *cobra.Command {
	var source probeSource
	var format, installedAs string
	cmd := &cobra.Command{
		Use:     "gen FILE --format stap|bpftrace|markdown --lib PATH --prefix NAME",
		Short:   "Write a SystemTap tapset, a bpftrace script or a reference page to stdout",
		Example: "  farside probes gen jni.desc --format bpftrace --lib $JAVA_HOME/lib/server/libjvm.so --prefix hotspot.jni",
		Args:    oneFile("descriptor"),
		RunE: func(cmd *cobra.Command, args []string) error {
			generate := probeFormats[format]
			if generate == nil {
				return fmt.Errorf("unknown format %q: want stap, bpftrace or markdown", format)
			}
			if source.Library == "" && format != "markdown" {
				return fmt.Errorf("--format %s needs --lib, the file that has the probes", format)
			}
			list, _, err := source.load(args[0])
			if err != nil {
				return err
			}
			faulty, missing := countFaults(list)
			if missing == len(list) {
				return fmt.Errorf("%s has none of the probes of %s under the provider %q", source.Library, args[0], source.Provider)
			}
			if source.Library, err = filepath.Abs(cmp.Or(installedAs, source.Library)); err != nil {
				return err
			}
			text, err := generate(list, source.Target)
			if err != nil {
				return err
			}
			if faulty > 0 {
				cmd.PrintErrf("farside: the library disagrees (see farside probes check): %d probes left out, %d with numbered values\n", missing, faulty-missing)
			}
			if count := len(list) - missing; format == "bpftrace" && count > probes.BpftraceLimit {
				cmd.PrintErrf("farside: bpftrace attaches %d probes by default, and the script has %d: choose some with --only\n", probes.BpftraceLimit, count)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	source.addFlags(cmd)
	cmd.Flags().StringVar(&format, "format", "stap", "stap, bpftrace or markdown")
	cmd.Flags().StringVar(&installedAs, "installed-as", "", "the library's `path` when the script runs (default: that of --lib)")
	return cmd
}

func countFaults(list []probes.Probe) (faulty, missing int) {
	for _, p := range list {
		if p.Fault != "" {
			faulty++
		}
		if p.IsMissing {
			missing++
		}
	}
	return faulty, missing
}

func newProbesCheckCommand() *cobra.Command {
	var source probeSource
	cmd := &cobra.Command{
		Use:   "check FILE --lib PATH",
		Short: "Name each probe that a library lacks or gives other arguments, and then exit 1",
		Args:  oneFile("descriptor"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if source.Library == "" {
				return errors.New("check needs --lib, the file that has the probes")
			}
			list, undescribed, err := source.load(args[0])
			if err != nil {
				return err
			}
			var out strings.Builder
			for _, p := range list {
				if p.Fault != "" {
					fmt.Fprintf(&out, "%s: %s\n", p.Mark(), p.Fault)
				}
			}
			faulty, _ := countFaults(list)
			fmt.Fprintf(&out, "%d of %d probes match the provider %q", len(list)-faulty, len(list), source.Provider)
			if undescribed > 0 {
				fmt.Fprintf(&out, ", which has %d more", undescribed)
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), out.String()); err != nil || faulty == 0 {
				return err
			}
			return exitStatus(1)
		},
	}
	source.addFlags(cmd)
	return cmd
}
