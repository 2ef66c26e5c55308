// Package linkage tells from a program's file whether it is in Go, and whether it starts MPI.
package linkage

import (
	"bytes"
	"debug/elf"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// Nearly all programs have only such libraries, which spares them the loader's run.
	freeOfMPI = pattern(`^(ld-|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|gomp|gfortran|farside)[.-])`)
	// An MPI has one main library, and others for Fortran, C++ and its tools.
	mainOfMPI = pattern(`^libmpi(ch)?\.so`)
	partOfMPI = pattern(`^lib(mpi|oshmem|open-)`)
	startsMPI = pattern(`(?i)^mpi_init(_thread)?(_f08)?_*$`)
	listed    = pattern(`(?m) => (/.*) \(0x[0-9a-f]+\)$`)
)

// pattern compiles on first use, as every PE has this package and few need it.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// FindMPI returns the path of the MPI library that a program would load in the given environment and initialise, or "".
func FindMPI(program string, environment []string) (library string, isOpenMPI bool) {
	files := []string{program}
	for _, path := range librariesOf(program, environment) {
		name := filepath.Base(path)
		isOpenMPI = isOpenMPI || strings.HasPrefix(name, "libopen-pal")
		if mainOfMPI().MatchString(name) {
			library = path
		} else if !partOfMPI().MatchString(name) && !freeOfMPI().MatchString(name) {
			files = append(files, path)
		}
	}
	if library == "" || !slices.ContainsFunc(files, CallsMPIInit) {
		return "", false
	}
	return library, isOpenMPI
}

// librariesOf asks the program's loader, which runs none of its code. What is no dynamic binary has none.
func librariesOf(program string, environment []string) (paths []string) {
	file, err := elf.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	needed, _ := file.ImportedLibraries()
	i := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 || len(slices.DeleteFunc(needed, freeOfMPI().MatchString)) == 0 {
		return nil
	}
	name, _ := io.ReadAll(file.Progs[i].Open())
	loader := string(bytes.TrimRight(name, "\x00"))
	if !strings.HasPrefix(filepath.Clean(loader), "/lib") { // the file may be mere data to the job, so it chooses no program to run
		return nil
	}
	program, _ = filepath.Abs(program)
	list := exec.Command(loader, "--list", program)
	list.Env = environment
	text, _ := list.Output() // a missing library is named when the program starts
	for _, match := range listed().FindAllSubmatch(text, -1) {
		paths = append(paths, string(match[1]))
	}
	return paths
}

// CallsMPIInit reports whether a program or library takes MPI_Init from another.
func CallsMPIInit(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	symbols, _ := file.ImportedSymbols()
	return slices.ContainsFunc(symbols, func(s elf.ImportedSymbol) bool { return startsMPI().MatchString(s.Name) })
}
