// Farside runs programs as jobs of PEs that share symmetric memory.
// Under the names oshrun, oshcc, oshc++, oshfort and oshjavac it is OpenSHMEM's usual tools.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/launch"
	"github.com/farside/farside/internal/observe/scribe"
)

func main() {
	name, run := chooseTool(filepath.Base(os.Args[0]))
	if asksForCompletions(name, os.Args[1:]) {
		run = execute(newCompleter(name))
	}
	err := run(os.Args[1:])
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		// Cobra spreads its suggestions over several lines.
		fmt.Fprintln(os.Stderr, name+":", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(launch.StatusUsage)
	}
}

// chooseTool returns the tool that a name stands for.
func chooseTool(name string) (tool string, run func(args []string) error) {
	switch name {
	case "oshrun":
		return name, oshrun
	case scribe.StarterName, scribe.WriterName:
		return name, func(args []string) error { return scribe.RunWriter(name, args, boot.Tools) }
	case "oshjavac":
		return name, oshjavac
	case "oshcc":
		return name, wrapper{name: name, variable: "OSHMEM_CC", compiler: "cc"}.run
	case "oshc++", "oshCC", "oshcxx":
		return name, wrapper{name: name, variable: "OSHMEM_CXX", compiler: "c++"}.run
	case "oshfort":
		return name, wrapper{name: name, variable: "OSHMEM_FC", compiler: "gfortran"}.run
	}
	return "farside", execute(newRootCommand())
}

func execute(root *cobra.Command) func(args []string) error {
	return func(args []string) error {
		root.SetArgs(args)
		return root.Execute()
	}
}

// An exitStatus is returned by a command that has nothing more to say. Any
// other error is printed, and counts as bad usage.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// buildCommands are those that a build tag adds.
var buildCommands []*cobra.Command

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "farside",
		Short:         "Run programs as jobs of PEs that share symmetric memory",
		Version:       env.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})
	root.AddCommand(
		newRunCommand(),
		newInfoCommand(),
		newBenchCommand(),
		newProbesCommand(),
		newReportCommand(),
	)
	root.AddCommand(buildCommands...)
	return root
}
