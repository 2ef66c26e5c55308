// Cmd writes generated sources: those that are committed for go generate ./..., and the rest for make.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/farside/farside/internal/tools/gen"
)

//go:generate go run . committed ../../../..

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "committed":
		return gen.Write(args[1], gen.Committed())
	case len(args) == 2 && args[0] == "built":
		folder, files := filepath.Join(args[1], "generated"), gen.Built()
		return errors.Join(gen.Write(folder, files), gen.Prune(folder, files))
	}
	return errors.New("usage: cmd committed REPOSITORY | cmd built BUILD_FOLDER")
}
