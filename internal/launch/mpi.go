package launch

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/farside/farside/internal/base/linkage"
)

// An mpi is a library that only its own launcher can make into one job. The zero mpi is none.
type mpi struct {
	name     string
	launcher Launcher
	folders  []string // where an installation with this library has its commands
}

// findMPI returns the MPI that a job of several PEs starts. The program may be a wrapper's argument, as with env or valgrind.
func findMPI(p plan) mpi {
	if p.PEs == 1 {
		return mpi{}
	}
	for _, part := range p.Parts {
		for _, word := range slices.Concat([]string{part.Program.Path}, part.Args) {
			if part.Dir != "" && !filepath.IsAbs(word) {
				word = filepath.Join(part.Dir, word)
			}
			if info, err := os.Stat(word); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
				continue
			}
			if library, isOpenMPI := linkage.FindMPI(word, slices.Concat(os.Environ(), p.Env, part.Env)); library != "" {
				return describeMPI(library, isOpenMPI)
			}
		}
	}
	return mpi{}
}

func describeMPI(library string, isOpenMPI bool) mpi {
	m := mpi{name: "MPICH", launcher: Hydra}
	if isOpenMPI {
		m = mpi{name: "Open MPI", launcher: Mpirun}
	}
	for _, way := range []string{"../bin", "../../bin"} {
		m.folders = append(m.folders, filepath.Join(filepath.Dir(library), way))
	}
	return m
}
