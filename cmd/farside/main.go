// Farside runs programs as jobs of PEs that share symmetric memory.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/farside/farside/internal/env"
	"github.com/farside/farside/internal/launch"
)

func main() {
	err := newRootCommand().Execute()
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		// Cobra spreads its suggestions over several lines.
		fmt.Fprintln(os.Stderr, "farside:", strings.Join(strings.Fields(err.Error()), " "))
		os.Exit(launch.StatusUsage)
	}
}

// An exitStatus is returned by a command that has nothing more to say. Any
// other error is printed, and counts as bad usage.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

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
	)
	return root
}
