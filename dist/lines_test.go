package dist_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/dist/internal/plaintext/packtest"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func writeText(path, text string) string {
	must.Do(os.MkdirAll(filepath.Dir(path), 0o755))
	must.Do(os.WriteFile(path, []byte(text), 0o644))
	return path
}

// linesAndErrors returns all PEs' lines, sorted, and each one's error. It calls beforeLine ahead of each line.
func linesAndErrors(t fataler, l layout, beforeLine func(), paths ...string) ([]string, []error) {
	got, errs := make([][]string, l.Size), make([]error, l.Size)
	l.run(t, func(pe *shmem.PE) {
		errs[pe.Rank()] = dist.Lines(pe.World(), paths, func(line string) error {
			beforeLine()
			got[pe.Rank()] = append(got[pe.Rank()], line)
			return nil
		})
	})
	return slices.Sorted(slices.Values(slices.Concat(got...))), errs
}

func sortedLines(t fataler, l layout, paths ...string) []string {
	lines, errs := linesAndErrors(t, l, func() {}, paths...)
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestLinesAreTheSameAtEverySize(outer *testing.T) {
	packers := []func(string) string{nil, nil, packtest.Gzip, packtest.XZ, func(text string) string { return packtest.SkippableFrame + packtest.Zstd(text) }}
	rapid.Check(outer, func(t *rapid.T) {
		dir, want := outer.TempDir(), []string(nil)
		for i := range rapid.IntRange(0, 8).Draw(t, "files") {
			text := strings.ReplaceAll(rapid.StringMatching(`(a|é|\n|\r\n|\r|L){0,30}`).Draw(t, "text"), "L", strings.Repeat("long", 10_000))
			for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
				want = append(want, strings.TrimSuffix(line, "\n"))
			}
			switch rapid.IntRange(0, 2).Draw(t, "encoding") {
			case 1:
				text = "\ufeff" + text
			case 2:
				text = packtest.UTF16(text, i%2 == 0)
			}
			if pack := packers[rapid.IntRange(0, len(packers)-1).Draw(t, "compression")]; pack != nil {
				cut := rapid.IntRange(0, len(text)).Draw(t, "second stream")
				text = pack(text[:cut]) + pack(text[cut:])
			}
			writeText(fmt.Sprintf("%s/%d", dir, i), text)
		}
		slices.Sort(want)
		check("lines", sortedLines(t, layouts.Draw(t, "layout"), dir), want)
	})
}

func TestLinesGoByTheFirstBytesAndNotTheName(t *testing.T) {
	dir := t.TempDir()
	writeText(dir+"/bzip2.txt", packtest.Bzip2OneTwo+packtest.Bzip2OneTwo)
	writeText(dir+"/gzip.xz", packtest.Gzip("padded\n")+strings.Repeat("\x00", 512))
	writeText(dir+"/plain.gz", "plain\n")
	writeText(dir+"/name.bz2", "BZh9 is text\n")
	check("lines", sortedLines(t, layout{Size: 3}, dir), []string{"BZh9 is text", "one", "one", "padded", "plain", "two", "two"})
}

func TestLinesOfPipesAndFilesWithoutATrueSize(t *testing.T) {
	in, out, err := os.Pipe()
	must.Do(err)
	defer in.Close()
	must.Get(out.WriteString(packtest.Zstd("a\nb")))
	must.Do(out.Close())
	pipe := fmt.Sprint("/dev/fd/", in.Fd())
	paths, want := []string{pipe, pipe, "/dev/null", "/proc/sys/kernel/ostype"}, []string{"Linux", "a", "b"}
	const pageSized = "/sys/class/net/lo/type"
	if text, err := os.ReadFile(pageSized); err == nil {
		paths, want = append(paths, pageSized), slices.Insert(want, 0, strings.TrimSpace(string(text)))
	}
	check("lines", sortedLines(t, layout{Size: 3}, paths...), want)
}

func TestLinesOfADescriptorGoToTheFirstPE(t *testing.T) {
	dir := t.TempDir()
	file := must.Get(os.Open(writeText(dir+"/in", strings.Repeat("line\n", 10_000))))
	defer file.Close()
	must.Do(os.Symlink(fmt.Sprint("/dev/fd/", file.Fd()), dir+"/stdin"))
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		count, reversed := 0, must.Get(pe.World().Split(0, -pe.Rank()))
		must.Do(dist.Lines(reversed, []string{dir + "/stdin"}, func(string) error {
			count++
			return nil
		}))
		check("lines", count, []int{10_000, 0, 0}[pe.Rank()])
	})
}

func TestLinesNameBinaryFilesAndReadTheRest(t *testing.T) {
	dir := t.TempDir()
	writeText(dir+"/text", "a\nb\n")
	binary := []string{
		writeText(dir+"/1.parquet", "PAR1\x15\x04\x15\x00"+strings.Repeat("word\n", 10_000)),
		writeText(dir+"/2.tar.gz", packtest.Gzip("name\n\x00\x00")),
		writeText(dir+"/3.pprof", strings.Repeat("\x0a\x04\x08\x01\x10\x80\xad\xe2", 1000)),
		writeText(dir+"/4.utf32", "\xff\xfe\x00\x00a\x00\x00\x00"),
	}
	for _, l := range usual {
		lines, errs := linesAndErrors(t, l, func() {}, dir)
		check("lines", lines, []string{"a", "b"})
		for _, err := range errs {
			found, _ := errors.AsType[*dist.BinaryError](err)
			check("error", found, &dist.BinaryError{Paths: binary})
			check("message", found.Error(), "4 files hold binary data, not text: "+strings.Join(binary[:3], ", ")+" and 1 more")
		}
	}
}

func TestLinesFailOnEveryPE(t *testing.T) {
	dir, errBad := t.TempDir(), errors.New("bad line")
	good := strings.Repeat("good\r\ngood\rgood\n", 3000)
	text := good + "bad\ngood\n"
	writeText(dir+"/mixed/binary", "\x00")
	writeText(dir+"/mixed/text", text)
	must.Do(os.Symlink("gone", filepath.Dir(writeText(dir+"/links/text", "good"))+"/dangling"))
	must.Do(os.Symlink("self", filepath.Dir(writeText(dir+"/loop/text", "good"))+"/self"))
	for path, want := range map[string]string{
		writeText(dir+"/plain", text):                         "/plain:9001: bad line",
		writeText(dir+"/packed.gz", packtest.Gzip(text)):      "/packed.gz:9001: bad line",
		writeText(dir+"/cut", packtest.XZ(good)[:12]):         "/cut: the xz data is cut short: unexpected EOF",
		writeText(dir+"/empty.GZ", ""):                        "/empty.GZ: cannot decompress the gzip data: the file is empty",
		writeText(dir+"/trailer", packtest.Gzip(good)+"more"): "/trailer: cannot decompress the gzip data: something else follows its end",
		writeText(dir+"/zeroed", good+"go\x00\x00\ngood\n"):   "/zeroed:9001: a zero byte: the file is damaged here, or is not text",
		writeText(dir+"/unmarked", "g\x00o\x00"):              "/unmarked is not text: it holds binary data, or UTF-16 without a byte order mark",
		dir + "/mixed":                                        "/mixed/text:9001: bad line",
		dir + "/none":                                         "/none: no such file or directory",
		dir + "/*.none":                                       "nothing matches " + dir + "/*.none: no such file or directory",
		dir + "/[a":                                           "/[a names no file, and is not a well-formed glob, whose brackets and braces close before the next /: no such file or directory",
		dir + "/links":                                        "/links/dangling is a link to gone: no such file or directory",
		dir + "/links/*/part":                                 "/links/dangling is a link to gone: no such file or directory",
		dir + "/loop":                                         "/loop/self: too many levels of symbolic links",
	} {
		for _, l := range usual {
			l.run(t, func(pe *shmem.PE) {
				isMine := false
				err := dist.Lines(pe.World(), []string{path}, func(line string) error {
					if isMine = line != "good"; isMine {
						return errBad
					}
					return nil
				})
				if !strings.HasSuffix(fmt.Sprint(err), want) || errors.Is(err, errBad) != isMine || errors.Is(err, fs.ErrNotExist) != strings.HasSuffix(want, "or directory") {
					t.Errorf("PE %d of %d: got %v, want %s", pe.Rank(), l.Size, err, want)
				}
			})
		}
	}
	layout{Size: 2}.run(t, func(pe *shmem.PE) {
		err := dist.Lines(pe.World(), []string{dir}[:pe.Rank()], func(string) error { return nil })
		check("refused", strings.Contains(fmt.Sprint(err), "dist.Lines: paths differ"), true)
	})
}
