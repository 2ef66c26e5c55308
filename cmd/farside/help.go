package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

const wrapperHelp = `Usage: %[1]s [compiler arguments]

Compiles and links %[2]s programs with Farside.

All arguments go to %[3]s, or to the command in %[4]s. Farside's headers come
first. When linking, %[1]s adds the library, its run-time path and -lm, and
makes -loshmem and -lsma mean Farside.

  --check            have the program report its data races when oshrun runs it;
                     give it when compiling and when linking

These options print something, and run nothing:
  --showme, -show    the compiler's command
  --showme:command   the compiler
  --showme:compile   the flags for compiling
  --showme:link      the flags for linking
  --showme:incdirs   the folder of the headers
  --showme:libdirs   the folder of the library
  --showme:libs      the libraries' names
  --showme:version   Farside's version
  --showme:help      this text
`

const oshfortNote = `
OpenSHMEM 1.5 dropped its Fortran interface, so there is no shmem.fh. A program
declares the C functions that it calls, with bind(C).
`

const oshjavacHelp = `Usage: oshjavac [javac arguments]

Compiles Java programs with Farside.

All arguments go to javac, or to the command in OSHMEM_JAVAC, with Farside's
jar at the end of the class path.

These options print something, and run nothing:
  --showme, -show      the compiler's command
  --showme:classpath   the jar's path
  --showme:help        this text
`

// toolHelp returns the help of one of OpenSHMEM's usual tools, or "" for any other name.
// Each has its usage, a summary and more paragraphs, in which options are indented.
func toolHelp(name string) string {
	switch name {
	case "oshrun":
		return oshrunHelp(newRunCommand())
	case "oshjavac":
		return oshjavacHelp
	case "oshcc":
		return fmt.Sprintf(wrapperHelp, name, "C", "cc", "OSHMEM_CC")
	case "oshc++", "oshCC", "oshcxx":
		return fmt.Sprintf(wrapperHelp, name, "C++", "c++", "OSHMEM_CXX")
	case "oshfort":
		return fmt.Sprintf(wrapperHelp, name, "Fortran", "gfortran", "OSHMEM_FC") + oshfortNote
	}
	return ""
}

// asksForCompletions reports whether a shell's completion script has run a tool.
func asksForCompletions(name string, args []string) bool {
	return len(args) > 0 && args[0] == cobra.ShellCompRequestCmd && toolHelp(name) != ""
}

// newCompleter returns a command that completes the options in a tool's help, and otherwise files.
func newCompleter(name string) *cobra.Command {
	var options []string
	for _, match := range regexp.MustCompile(`(?m)^ +((?:-[\w:-]+(?:, )?)+)`).FindAllStringSubmatch(toolHelp(name), -1) {
		options = append(options, strings.Split(match[1], ", ")...)
	}
	return &cobra.Command{
		Use:                name,
		DisableFlagParsing: true,
		Args:               cobra.ArbitraryArgs,
		CompletionOptions:  cobra.CompletionOptions{DisableDefaultCmd: true},
		ValidArgsFunction: func(_ *cobra.Command, _ []string, word string) ([]string, cobra.ShellCompDirective) {
			isOther := func(option string) bool { return word == "" || !strings.HasPrefix(option, word) }
			return slices.DeleteFunc(options, isOther), cobra.ShellCompDirectiveDefault
		},
	}
}
