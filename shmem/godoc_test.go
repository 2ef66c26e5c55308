package shmem_test

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestDocsShowNoInternalName(t *testing.T) {
	internal := regexp.MustCompile(`.*\b(atom|callers|coll|core|event|folds|inprocess|job|mem|trace|wait)\.[A-Z].*`)
	for _, pkg := range []string{".", "./shmemtest", "../upc", "../access"} {
		text, err := exec.Command("go", "doc", "-all", pkg).Output()
		if found := internal.FindAll(text, -1); err != nil || found != nil {
			t.Errorf("%s: %v %q", pkg, err, found)
		}
	}
}
