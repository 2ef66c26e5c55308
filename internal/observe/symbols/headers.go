package symbols

import (
	"path/filepath"
	"strings"
)

// IsOwnHeader reports whether a source file is one of Farside's headers, whose calls are inlined into programs.
func IsOwnHeader(path string) bool {
	name := filepath.Base(path)
	return name == "shmem.h" || strings.HasPrefix(name, "shmemx_")
}
