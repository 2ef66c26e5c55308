package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLinks(t *testing.T) {
	response := filepath.Join(t.TempDir(), "flags")
	if err := os.WriteFile(response, []byte("\"-c\"\na.c"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, lines := range map[bool][]string{
		true: {"a.c", "-o a a.o", "-shared a.o", "-MD -MF a.d a.c", "-x c -", "-lmain", "-v a.c", "a.o -Xlinker -E", "-o -c a.c", "-xc a.h"},
		false: {"", "-v", "--version", "-dumpmachine", "-c a.c", "a.c -E", "-S a.c", "-M a.c", "-MM a.c", "-r a.o b.o",
			"-I include -o a", "a.h", "-x c-header a.c", "-x", "@" + response},
	} {
		for _, line := range lines {
			if links(strings.Fields(line)) != want {
				t.Errorf("links(%q) is not %v", line, want)
			}
		}
	}
}

func TestShellReadsItsLineBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a-= '\"\\$*~#\n;é"))), 1, 5).Draw(t, "words")
		got, err := exec.Command("sh", "-c", `printf '%s\0' `+shellLine(words)).Output()
		if err != nil || string(got) != strings.Join(words, "\x00")+"\x00" {
			t.Fatalf("%s gave %q, %v", shellLine(words), got, err)
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, line := range []string{"-np 2 a -b", "--mca a", "-n4 -x A=b -- -a", "-H ::1,localhost:3 a", "- --= -=", "--tag=no", "-genv=a b c"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(strings.ReplaceAll(line, "@", ""), " ") // @ would read files
		if links(append([]string{"-c"}, args...)) {
			t.Errorf("-c %s links", line)
		}
		program, err := newRunLine().parse(args)
		if err == nil && !slices.Equal(program, args[len(args)-len(program):]) {
			t.Errorf("%q became the program %q", args, program)
		}
	})
}
