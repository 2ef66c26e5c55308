package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/launch"
)

// A wrapper runs a compiler with the flags that find the Farside installed around this binary.
type wrapper struct {
	name     string
	variable string // names another compiler
	compiler string
}

// wrapperMark tells a wrapper that it is some wrapper's compiler, which would never end.
const wrapperMark = "FARSIDE_IN_WRAPPER"

func (w wrapper) run(args []string) error {
	tree, err := findInstallation()
	if err != nil {
		return err
	}
	compiler := w.compilerWords()
	query, args := cutQuery(args)
	isBare := !slices.ContainsFunc(args, func(arg string) bool { return arg != "--check" })
	if args, err = tree.cutCheck(compiler, args); err != nil {
		return err
	}
	if w.name == "oshfort" { // gfortran warns of each flag that is only for C
		tree.checkFlags = slices.DeleteFunc(tree.checkFlags, func(flag string) bool { return strings.HasPrefix(flag, "-fno-builtin-") })
	}
	if query == "showme:help" {
		_, err := fmt.Print(toolHelp(w.name))
		return err
	}
	if query != "" {
		return answer(query, tree, compiler, args, isBare)
	}
	linking := links(args)
	if linking && (slices.Contains(args, "-static") || slices.Contains(args, "-static-pie")) {
		return errors.New("cannot link statically: Farside is a shared library")
	}
	return w.exec(tree.command(compiler, args, linking))
}

func (w wrapper) compilerWords() []string {
	return strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv(w.variable)), w.compiler))
}

// exec replaces this process by the compiler.
func (w wrapper) exec(command []string) error {
	if os.Getenv(wrapperMark) != "" {
		return fmt.Errorf("the compiler %q leads back to this wrapper; set %s to a real one", command[0], w.variable)
	}
	path, err := exec.LookPath(command[0])
	if err == nil {
		err = syscall.Exec(path, command, append(os.Environ(), wrapperMark+"=1"))
	}
	fmt.Fprintf(os.Stderr, "%s: cannot run the compiler %q: %v; set %s to choose another\n",
		w.name, command[0], cmp.Or(errors.Unwrap(err), err), w.variable)
	return exitStatus(launch.StatusNotFound)
}

// cutQuery takes out an option that asks what the wrapper would do, and spells it as Open MPI does.
func cutQuery(args []string) (query string, rest []string) {
	for _, arg := range args {
		switch name := strings.TrimLeft(arg, "-"); {
		case name == arg:
			rest = append(rest, arg)
		case name == "show":
			query = "showme"
		case name == "showme" || strings.HasPrefix(name, "showme:"):
			query = name
		default:
			rest = append(rest, arg)
		}
	}
	return query, rest
}

func answer(query string, tree installation, compiler, args []string, isBare bool) error {
	answers := map[string][]string{
		"showme":         tree.command(compiler, args, isBare || links(args)),
		"showme:command": compiler,
		"showme:compile": slices.Concat(tree.compileFlags(), tree.checkFlags),
		"showme:link":    append([]string{tree.aliasFlag()}, tree.linkFlags()...),
		"showme:incdirs": {tree.headers},
		"showme:libdirs": {tree.libraries},
		"showme:libs":    {"farside", "m"},
		"showme:version": {"Farside", env.Version()},
	}
	words, ok := answers[query]
	if !ok {
		return fmt.Errorf("unknown option --%s: after --showme: comes command, compile, link, incdirs, libdirs, libs, version or help", query)
	}
	_, err := fmt.Println(shellLine(words))
	return err
}

// An installation is the folders that make install filled.
type installation struct {
	headers, libraries string
	// Under --check. They follow the user's own flags.
	checkFlags, checkLinkFlags []string
}

// ownPrefix returns the folder above the one that holds this binary.
func ownPrefix() (string, error) {
	self, err := os.Executable() // with symbolic links resolved
	return filepath.Dir(filepath.Dir(self)), err
}

func findInstallation() (installation, error) {
	prefix, err := ownPrefix()
	if err != nil {
		return installation{}, err
	}
	tree := installation{headers: filepath.Join(prefix, "include", "farside"), libraries: filepath.Join(prefix, "lib")}
	// Without this the compiler might quietly find another library's header.
	if _, err := os.Stat(filepath.Join(tree.headers, "shmem.h")); err != nil {
		return tree, fmt.Errorf("the C library is not installed in %s (run make install): %w", prefix, err)
	}
	if strings.Contains(prefix, ":") {
		return tree, fmt.Errorf("programs cannot load a library from %s: the loader splits paths at a colon", tree.libraries)
	}
	return tree, nil
}

// command puts our headers and aliases before any that args name, and our library after the objects that need it.
func (tree installation) command(compiler, args []string, linking bool) []string {
	if !linking {
		return slices.Concat(compiler, tree.compileFlags(), args, tree.checkFlags)
	}
	return slices.Concat(compiler, tree.compileFlags(), []string{tree.aliasFlag()}, args, tree.checkFlags, tree.linkFlags())
}

// aliasFlag names the folder in which -loshmem and -lsma are Farside. It holds nothing else, and so hides nothing else.
func (tree installation) aliasFlag() string { return "-L" + filepath.Join(tree.libraries, "farside") }

// Programs count on the POSIX names, such as struct timespec, that -pthread reveals under -std=c99.
func (tree installation) compileFlags() []string { return []string{"-I" + tree.headers, "-pthread"} }

func (tree installation) linkFlags() []string {
	rpath := []string{"-Wl,-rpath," + tree.libraries}
	if strings.Contains(tree.libraries, ",") { // where -Wl would split it
		rpath = []string{"-Xlinker", "-rpath", "-Xlinker", tree.libraries}
	}
	return slices.Concat([]string{"-L" + tree.libraries}, rpath, tree.checkLinkFlags, []string{"-lfarside", "-lm", "-pthread"})
}
