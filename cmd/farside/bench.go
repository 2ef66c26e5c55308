package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/tools/bench"
	"github.com/farside/farside/shmem"
)

type benchOptions struct {
	bench.Options
	pes, hosts int
	format     string
	asPE       bool
}

func newBenchCommand() *cobra.Command {
	o := benchOptions{Options: bench.Options{Package: "shmem", Prefixes: []string{bench.Basic}}}
	cmd := &cobra.Command{
		Use:   "bench [ROW...]",
		Short: "Time the basic operations on this machine",
		Long: "Time the basic operations, each as the best of several rounds.\n\n" +
			"A row's name has a call, its bytes and where it goes, as in put/512/many. ROW picks all that start with it,\n" +
			"in place of the basic ones. The calls are " + strings.Join(bench.Families(o.Package), ", ") + ".",
		RunE: func(_ *cobra.Command, rows []string) error {
			if len(rows) > 0 {
				o.Prefixes = rows
			}
			if err := o.check(); err != nil {
				return err
			}
			if o.asPE {
				shmem.Main(o.run)
				return nil
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			args := slices.Insert(slices.Clone(os.Args[1:]), slices.Index(os.Args, "bench"), "--as-pe")
			return exitStatus(launch.Run(launch.Config{Program: self, Args: args, PEs: o.pes, VirtualHosts: o.hosts}))
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&o.pes, "np", "n", 2, "number of PEs")
	flags.Var((*peCount)(&o.hosts), "virtual-hosts", "split the PEs over N hosts that talk over loopback")
	flags.IntVar(&o.Count, "count", 1, "run each row this many times")
	flags.IntVar(&o.Divisor, "shorten", 1, "divide the length of each round by this")
	flags.StringVar(&o.format, "format", "table", "table or benchstat")
	flags.BoolVar(&o.asPE, "as-pe", false, "be one PE of the benchmark's job")
	flags.Lookup("as-pe").Hidden = true
	return cmd
}

func (o *benchOptions) check() error {
	switch {
	case o.pes < 2:
		return fmt.Errorf("-n is %d, and the benchmark needs at least 2 PEs", o.pes)
	case o.Count < 1 || o.Divisor < 1:
		return fmt.Errorf("--count and --shorten must be at least 1, not %d", min(o.Count, o.Divisor))
	case o.format != "table" && o.format != "benchstat":
		return fmt.Errorf("--format is %q, not table or benchstat", o.format)
	}
	return o.Check()
}

func (o *benchOptions) run(pe *shmem.PE) error {
	heading := fmt.Sprintf("%-28s %12s\n", "row", "ns/op")
	report := func(r bench.Result) { fmt.Printf("%-28s %12.2f\n", r.Name, r.Nanoseconds) }
	if o.format == "benchstat" {
		heading = fmt.Sprintf("goos: %s\ngoarch: %s\n", runtime.GOOS, runtime.GOARCH)
		report = func(r bench.Result) {
			fmt.Printf("BenchmarkFarside/row=%s/pes=%d\t%d\t%.2f ns/op\n", strings.ReplaceAll(r.Name, "/", "_"), pe.Size(), r.Calls, r.Nanoseconds)
		}
	}
	if pe.Rank() == 0 {
		fmt.Print(heading)
	}
	return bench.Run(pe, o.Options, report)
}
