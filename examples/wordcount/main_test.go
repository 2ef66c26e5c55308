package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) })
}

func serialCount(files map[string]string) string {
	counts, total := map[string]int{}, 0
	for _, text := range files {
		for _, word := range fields(text) {
			counts[word]++
			total++
		}
	}
	sorted := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	var lines []byte
	for _, word := range sorted[:min(10, len(sorted))] {
		lines = fmt.Appendf(lines, "%d %s\n", counts[word], word)
	}
	return fmt.Sprintf("%stotal: %d words, %d distinct\n", lines, total, len(counts))
}

func writeTree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must.Do(os.MkdirAll(filepath.Dir(path), 0o755))
		must.Do(os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func prose(size int) string {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 1, 1<<30)
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "word-number-%x ", zipf.Uint64())
	}
	return string(text)
}

func TestAgainstSerialCount(t *testing.T) {
	long := strings.Repeat("x", 2<<20+5)
	for name, files := range map[string]map[string]string{
		"no files":   {},
		"no words":   {"empty": "", "blank": " \n\t"},
		"ties":       {"a": "m l k j i h g f e d c b a Z", "deep/er/b": "m", "c": "m"},
		"any bytes":  {"\xff\n": "a\x01b\va\u00a0b\fa\u0085b\r\xff\xfe\t\x85 \xa0\n\x1c \xff\xfe"},
		"long words": {"a": long + " y " + long, "b": long + "x"},
		"many words": {"big": prose(4 << 20), "small": "word-number-1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, want := writeTree(t, files), serialCount(files)
			for _, n := range []int{1, 2, 3, 8} {
				if got := testjob.Run(t, n, testjob.Build(t, "."), dir).Output(t); got != want {
					t.Errorf("%d PEs: got\n%.500s\nwant\n%.500s", n, got, want)
				}
			}
		})
	}
}

func TestEachRegularFileCountsOnce(t *testing.T) {
	dir, link := writeTree(t, map[string]string{"sub/a": "once"}), filepath.Join(t.TempDir(), "link")
	must.Do(os.Symlink("sub/a", dir+"/to-file"))
	must.Do(os.Symlink(".", dir+"/to-dir"))
	must.Do(syscall.Mkfifo(dir+"/fifo", 0o644))
	must.Do(os.Symlink(dir, link))
	if got := testjob.Run(t, 2, testjob.Build(t, "."), link).Output(t); got != "1 once\ntotal: 1 words, 1 distinct\n" {
		t.Errorf("got %q", got)
	}
}

func TestBinaryFilesAreNamedAndLeftOut(t *testing.T) {
	dir := writeTree(t, map[string]string{"a": "word", "b.o": "\x7fELF\x00 word"})
	got := testjob.Run(t, 3, testjob.Build(t, "."), dir)
	if got.Status != 0 || got.Stdout != "1 word\ntotal: 1 words, 1 distinct\n" || !strings.HasPrefix(got.Stderr, "wordcount: not counted: "+dir+"/b.o is not text") {
		t.Errorf("got %+v", got)
	}
}

func TestStandardInputFromAFile(t *testing.T) {
	files := map[string]string{"in": strings.Repeat("a b\nb\n", 10_000)}
	in := must.Get(os.Open(writeTree(t, files) + "/in"))
	defer in.Close()
	cmd := testjob.Command(t, 4, testjob.Build(t, "."), "/dev/stdin")
	cmd.Stdin = in
	if got, want := testjob.Exec(t, cmd).Output(t), serialCount(files); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadInput(t *testing.T) {
	program, dir := testjob.Build(t, "."), writeTree(t, map[string]string{"a": "a", "b": "b"})
	testjob.Run(t, 3, program).WantFailure(t, `shmem: PE \d: usage: wordcount PATH .*`)
	testjob.Run(t, 3, program, dir+"/none").WantFailure(t, `shmem: PE \d: dist.Lines: (on PE 0: )?stat .*/none: no such file or directory`)

	must.Do(os.Chmod(dir+"/b", 0))
	cmd := testjob.Command(t, 3, program, dir)
	if os.Getuid() == 0 { // root can read anything
		const nobody = 65534
		must.Do(os.Chmod(filepath.Dir(dir), 0o755))
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	testjob.Exec(t, cmd).WantFailure(t, `shmem: PE \d: dist.Lines: (on PE \d: )?open `+regexp.QuoteMeta(dir)+`/b: permission denied`)
}
