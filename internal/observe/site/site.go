// Package site says where a program makes its calls, for traces and profiles.
package site

import (
	"fmt"
	"slices"
	"strings"
)

// A Site is one call in a program's source, as reached through some callers.
type Site struct {
	Call     string `json:"call"`     // as the program named it
	Category string `json:"category"` // as event.Category spells it
	// Stack has the line of the call, and then those of a few callers. It lacks Farside's own, and is empty if none is known.
	Stack []Frame `json:"stack,omitempty"`
}

// A Frame is a line of a function. Code without line tables has a Module and an Address in place of File and Line.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"`  // the path of an executable or a library
	Address  uint64 `json:"address,omitempty"` // in that file
}

// Key is the same for equal sites only.
func (s Site) Key() string { return fmt.Sprintf("%#v", s) }

// IsCollective reports whether PEs wait for each other at the site.
func (s Site) IsCollective() bool {
	has := func(word string) bool { return strings.Contains(strings.ToLower(s.Call), word) }
	switch s.Category {
	case "sync":
		return has("barrier") || has("sync")
	case "team":
		return has("split")
	case "setup":
		return has("finalize")
	}
	return s.Category == "collective" || s.Category == "memory"
}

// Waits reports whether time at the site counts as waiting, unless a collective says that it moved data.
func (s Site) Waits() bool {
	return slices.Contains([]string{"wait", "lock", "sync", "collective"}, s.Category)
}

// IsSetup reports whether it counts as setup. What is neither counts as moving data.
func (s Site) IsSetup() bool { return slices.Contains([]string{"memory", "team", "setup"}, s.Category) }
