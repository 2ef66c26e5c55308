// Cmd writes the generated sources. Run it with go generate ./...
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/farside/farside/internal/tools/gen"
)

//go:generate go run . ../../../..

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: cmd REPOSITORY")
	}
	for path, text := range gen.Files() {
		if err := os.WriteFile(filepath.Join(os.Args[1], path), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
