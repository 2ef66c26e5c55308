package scribe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// HostPath returns the file of the host whose first PE is given: path itself for PE 0, else as in out.pe4.json.
func HostPath(path string, firstPE int) string {
	if firstPE == 0 {
		return path
	}
	extension := filepath.Ext(path)
	return fmt.Sprintf("%s.pe%d%s", strings.TrimSuffix(path, extension), firstPE, extension)
}

// RealPath returns the absolute path that a write would go to, as far as that can be found. The file need not exist.
func RealPath(path string) string {
	const mostLinks = 40 // that Linux follows
	here, _ := os.Getwd()
	for range mostLinks {
		if !filepath.IsAbs(path) {
			path = here + "/" + path // Join would drop a link that ".." follows
		}
		folder, name := filepath.Split(path)
		var err error
		if here, err = filepath.EvalSymlinks(folder); err != nil {
			return path
		}
		if path, err = os.Readlink(filepath.Join(here, name)); err != nil {
			return filepath.Join(here, name)
		}
	}
	return filepath.Join(here, path)
}

// CheckApart refuses a trace and a profile that would write over each other, or over a program. Any may be empty.
func CheckApart(trace, profile string, program string) error {
	isSame := func(a, b string) bool { return a != "" && b != "" && RealPath(a) == RealPath(b) }
	if isSame(trace, profile) {
		return fmt.Errorf("the trace and the profile are both to go to %q", profile)
	}
	for k, path := range []string{Trace: trace, Profile: profile} {
		if isSame(path, program) {
			return Kind(k).CannotWrite(path, errors.New("it is the program"))
		}
	}
	return nil
}

// CheckRegular refuses a path that names something other than a regular file.
func CheckRegular(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return nil
}
