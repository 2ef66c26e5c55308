package dist_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func contentsOf(path string) string { return string(must.Get(os.ReadFile(path))) }

// oldFile returns the path of a file in a folder of its own, and a check that nothing there has changed.
func oldFile(t *testing.T) (path string, wantUnchanged func()) {
	path = filepath.Join(t.TempDir(), "out")
	must.Do(os.WriteFile(path, []byte("old"), 0o640))
	return path, func() {
		check("file and folder", []any{contentsOf(path), namesIn(filepath.Dir(path))}, []any{"old", []string{"out"}})
	}
}

// drawShares draws each member's bytes, with lengths around those of the buffers and pieces.
func drawShares(t *rapid.T, members int) (shares [][]byte) {
	for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 4097, 256 << 10, 1<<20 + 1, 2 << 20}), members, members).Draw(t, "lengths") {
		shares = append(shares, make([]byte, n))
		must.Get(rand.NewChaCha8([32]byte{byte(len(shares))}).Read(shares[len(shares)-1]))
	}
	return shares
}

func writeInPieces(f *dist.File, b []byte, random *rand.Rand) {
	for len(b) > 0 {
		n := min(len(b), random.IntN(1<<random.IntN(21)))
		if random.IntN(2) == 0 {
			check("Write", must.Get(f.Write(b[:n])), n)
		} else {
			check("WriteString", must.Get(f.WriteString(string(b[:n]))), n)
		}
		b = b[n:]
	}
}

func TestCreateJoinsSharesInOrder(t *testing.T) {
	folder := t.TempDir()
	path, pipe := filepath.Join(folder, "out"), filepath.Join(folder, "pipe")
	must.Do(syscall.Mkfifo(pipe, 0o600))
	rapid.Check(t, func(t *rapid.T) {
		l := layouts.Draw(t, "layout")
		shares, piped := drawShares(t, l.Size), make(chan string, 1)
		want := string(slices.Concat(shares...))
		go func() { piped <- contentsOf(pipe) }()
		l.run(t, func(pe *shmem.PE) {
			files := []*dist.File{must.Get(dist.Create(pe.World(), path)), must.Get(dist.Create(pe.World(), pipe))}
			for _, f := range files {
				writeInPieces(f, shares[pe.Rank()], randomFor(1, pe.Rank()))
			}
			check("Close", []error{files[1].Close(), files[0].Close()}, []error{nil, nil})
			check("the file is right", contentsOf(path) == want, true)
		})
		check("the pipe is right", <-piped == want, true)
		check("files", namesIn(folder), []string{"out", "pipe"})
	})
}

func TestCreateTakesWritesOfHandlersAndGoroutines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		const n = 2000
		f := must.Get(dist.Create(pe.World(), path))
		box := must.Get(dist.NewMailbox(pe, func(_ int, batch []int) {
			for range batch {
				fmt.Fprintln(f, "on", pe.Rank())
			}
		}))
		var other sync.WaitGroup
		other.Go(func() {
			for range n {
				fmt.Fprintln(f, "on", pe.Rank())
			}
		})
		for i := range n {
			box.Send((pe.Rank()+1)%pe.Size(), i)
		}
		other.Wait()
		check("Close", f.Close(), nil)
		check("lines", contentsOf(path), strings.Join(valuesFrom(0, pe.Size(), func(rank int) string { return strings.Repeat(fmt.Sprintln("on", rank), 2*n) }), ""))
	})
}

func TestCreateOnATeamKeepsLinksAndPermissions(t *testing.T) {
	path, _ := oldFile(t)
	link, fresh, usual := path+".link", path+".fresh", path+".usual"
	must.Do(errors.Join(os.Symlink("out", link), os.WriteFile(usual, nil, 0o666)))
	layout{Size: 4, Hosts: 2}.run(t, func(pe *shmem.PE) {
		if team := must.Get(pe.World().SplitStrided(1, 1, 3)); team != nil {
			for _, name := range []string{link, fresh} {
				f := must.Get(dist.Create(team, name))
				fmt.Fprint(f, pe.Rank())
				check("Close", f.Close(), nil)
			}
		}
	})
	modeOf := func(path string) fs.FileMode { return must.Get(os.Lstat(path)).Mode() }
	check("files", []any{contentsOf(path), modeOf(path), modeOf(link).Type(), modeOf(fresh)}, []any{"123", fs.FileMode(0o640), fs.ModeSymlink, modeOf(usual)})
}

func TestCreateCompressesByName(t *testing.T) {
	folder := t.TempDir()
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		write := func(name string, body func(io.Writer)) (lines []byte, err error) {
			f := must.Get(dist.Create(pe.World(), filepath.Join(folder, name)))
			if pe.Rank() > 0 {
				body(f)
			}
			if err := f.Close(); err != nil {
				return nil, err
			}
			check("plain text", strings.Contains(contentsOf(filepath.Join(folder, name)), "11111111111111111111"), false)
			must.Do(dist.Lines(pe.World(), []string{filepath.Join(folder, name)}, func(line string) error {
				lines = append(lines, line...)
				return nil
			}))
			return shmem.Collect(pe.World(), lines), nil
		}
		plain := func(w io.Writer) { fmt.Fprintln(w, strings.Repeat(fmt.Sprint(pe.Rank()), 1000)) }
		packed := func(w io.Writer) {
			z := gzip.NewWriter(w)
			plain(z)
			must.Do(z.Close())
		}
		want := append(bytes.Repeat([]byte("1"), 1000), bytes.Repeat([]byte("2"), 1000)...)
		for _, name := range []string{"a.gz", "a.ZST", "a.xz"} {
			check(name, must.Get(write(name, plain)), want)
			check("empty "+name, len(must.Get(write(name, func(io.Writer) {}))), 0)
		}
		check("compressed by the program", must.Get(write("a.gz", packed)), want)
		check("text like a magic number", len(must.Get(write("a.gz", func(w io.Writer) {
			if pe.Rank() == 2 {
				fmt.Fprint(w, "\x1f\x8b")
			}
			plain(w)
		}))), len(want)+2)
		_, err := write("a.gz", []func(io.Writer){nil, packed, plain}[pe.Rank()])
		wantErrorText(err, "1 members have written compressed bytes, but 1 have not")
		_, err = write("a.bz2", plain)
		wantErrorText(err, "cannot compress with bzip2")
	})
}

func TestDiscardedFileLeavesTheOldOne(t *testing.T) {
	path, wantUnchanged := oldFile(t)
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		for _, giveUp := range []func(*dist.File){
			(*dist.File).Discard,
			func(f *dist.File) {
				wantErrorText(f.CloseWithError([]error{nil, io.ErrNoProgress, nil}[pe.Rank()]), io.ErrNoProgress.Error())
			},
			func(f *dist.File) {
				defer func() { check("panic", recover(), any("failed")) }()
				defer f.Close()
				panic("failed")
			},
			func(f *dist.File) {
				defer func() { check("panic", recover(), any("failed")) }()
				defer func() { wantErrorText(f.CloseWithError(nil), "the file was discarded") }()
				panic("failed")
			},
		} {
			f := must.Get(dist.Create(pe.World(), path))
			must.Get(f.Write(make([]byte, 1<<20)))
			giveUp(f)
			check("closed", errors.Is(f.Close(), fs.ErrClosed), true)
			wantUnchanged()
			pe.Barrier()
		}
	})
}

func TestFileIsWrittenByADeferredFunction(t *testing.T) {
	path, _ := oldFile(t)
	write := func(pe *shmem.PE) (err error) {
		f := must.Get(dist.Create(pe.World(), path))
		defer func() { err = f.CloseWithError(err) }()
		_, err = fmt.Fprint(f, pe.Rank())
		return err
	}
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		defer func() { check("panic", recover(), any("failed")) }()
		defer func() { check("error and file", []any{write(pe), contentsOf(path)}, []any{nil, "012"}) }()
		panic("failed")
	})
}

func TestClosedFileRefusesMore(t *testing.T) {
	path, _ := oldFile(t)
	layout{Size: 2}.run(t, func(pe *shmem.PE) {
		f := must.Get(dist.Create(pe.World(), path))
		defer f.Close()
		check("Close", f.Close(), nil)
		if pe.Rank() == 1 {
			f.Discard()
			_, err := f.Write([]byte("late"))
			_, stringErr := f.WriteString("late")
			check("closed", []bool{errors.Is(err, fs.ErrClosed), errors.Is(stringErr, fs.ErrClosed), errors.Is(f.Close(), fs.ErrClosed)}, []bool{true, true, true})
		}
		check("file", contentsOf(path), "")
	})
}

func TestFileThatIsNeverClosedEndsTheJob(t *testing.T) {
	path, wantUnchanged := oldFile(t)
	l := layout{Size: 3, Hosts: 2}
	l.wantFailure(t, "Finalize: .*out is still open, and has not been written; call its Close or Discard first.*", func(pe *shmem.PE) {
		fmt.Fprint(must.Get(dist.Create(pe.World(), path)), "new")
	})
	l.wantFailure(t, "dist.File.Close: .*out has not been written, as a deferred Close cannot tell whether it is complete.*", func(pe *shmem.PE) {
		f := must.Get(dist.Create(pe.World(), path))
		defer f.Close()
		fmt.Fprint(f, "new")
	})
	wantUnchanged()
}

func TestCreateChecksItsArguments(t *testing.T) {
	path, wantUnchanged := oldFile(t)
	t.Chdir(filepath.Dir(path))
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		refusal := func(path string) error {
			_, err := dist.Create(pe.World(), path)
			return err
		}
		wantErrorText(refusal(fmt.Sprint(pe.Rank())), "paths differ")
		wantErrorText(refusal("."), "not a regular file")
		check("no folder", errors.Is(refusal("missing/out"), fs.ErrNotExist), true)
		check("no name", errors.Is(refusal(""), fs.ErrNotExist), true)

		files := []*dist.File{must.Get(dist.Create(pe.World(), "out")), must.Get(dist.Create(pe.World(), "other"))}
		wantErrorText(files[pe.Rank()%2].Close(), "files differ")
		wantErrorText(files[1-pe.Rank()%2].Close(), "files differ")

		f := must.Get(dist.Create(pe.World(), "/dev/full"))
		fmt.Fprint(f, strings.Repeat("x", pe.Rank()))
		check("a full device", errors.Is(f.Close(), syscall.ENOSPC), true)

		f = must.Get(dist.Create(pe.World(), "out"))
		pe.Barrier()
		if pe.Rank() == 0 {
			t.Chdir("/")
		}
		wantErrorText(f.Close(), "the working directory has changed")
	})
	wantUnchanged()
}
