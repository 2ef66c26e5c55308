package dist_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/farside/farside/dist/internal/plaintext/packtest"
	"github.com/farside/farside/internal/tools/must"
)

func TestLinesOfAFileThatChanges(t *testing.T) {
	const count = 50_000
	text, other := strings.Repeat("123456789\n", count), strings.Repeat("abcdefghi\n", count)
	stream := packtest.Gzip(text[:1000])
	cutTo := func(size int) func(string) { return func(path string) { must.Do(os.Truncate(path, int64(size))) } }
	grow := func(path string) {
		file := must.Get(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
		must.Get(file.WriteString("more\n"))
		must.Do(file.Close())
	}
	changeAByte := func(path string) {
		file := must.Get(os.OpenFile(path, os.O_WRONLY, 0))
		must.Get(file.WriteAt([]byte("x"), 100_000))
		must.Do(file.Close())
	}
	for name, c := range map[string]struct {
		text   string
		change func(path string)
		want   string // in the error, if there must be one
	}{
		"grown":               {text, grow, ""},
		"given another mode":  {text, func(path string) { must.Do(os.Chmod(path, 0o600)) }, ""},
		"changed in one byte": {text, changeAByte, "/log: the file was written to while it was read"},
		"replaced by a copy":  {text, func(path string) { must.Do(os.Rename(writeText(path+".new", text), path)) }, ""},
		"grown within a line": {text + "half", grow, "/log:50001: the file is being written"},
		"cut":                 {text, cutTo(len(text) - 10), "/log: the file is shorter than the 500000 bytes that were listed"},
		"cut between streams": {strings.Repeat(stream, 5000), cutTo(4000 * len(stream)), "/log: the file is shorter than"},
		"rewritten":           {text, func(path string) { writeText(path, other+other) }, "/log: the file "},
	} {
		for _, l := range usual {
			path := writeText(t.TempDir()+"/log", c.text)
			must.Do(os.Chtimes(path, time.Time{}, time.Unix(1, 0))) // a change must not fall within the clock's tick
			lines, errs := linesAndErrors(t, l, sync.OnceFunc(func() { c.change(path) }), path)
			for rank, err := range errs {
				if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("%s, PE %d of %d: got %v, want %q", name, rank, l.Size, err, c.want)
				}
			}
			if c.want == "" {
				check(name, lines, slices.Repeat([]string{"123456789"}, count))
			}
		}
	}
}

func TestLinesLeaveAloneWhatIsWrittenToAnEmptyFile(t *testing.T) {
	dir := t.TempDir()
	writeText(dir+"/in", "a\n")
	writeText(dir+"/out", "")
	for _, l := range usual {
		lines, errs := linesAndErrors(t, l, func() { writeText(dir+"/out", "output\n") }, dir)
		check("lines", lines, []string{"a"})
		check("errors", errs, make([]error, l.Size))
		writeText(dir+"/out", "")
	}
}
