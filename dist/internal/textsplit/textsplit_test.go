package textsplit

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/dist/internal/plaintext/packtest"
	"github.com/farside/farside/internal/tools/must"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// FuzzPiecesHoldEachLineOnce compares the pieces of a file with one pass over it. A run of letters in front moves the data to a chunk's end.
func FuzzPiecesHoldEachLineOnce(f *testing.F) {
	for _, data := range []string{"", "\n", "a", "a\r\n\r\nb\rc\r", "\r\r\n\n\r", "\ufeff", "\ufeff\n\ufeffa\nb", "\xff\xfea\x00\n\x00b\x00", "\xfe\xff", "a\r\nb\x00\n",
		packtest.Gzip("a\r\nb"), packtest.Zstd("a\rb"), packtest.XZ("a\nb"), packtest.Bzip2OneTwo} {
		for shares := range uint8(5) {
			f.Add(data, shares*shares, uint16(0))
			f.Add(data, shares, chunkSize-uint16(shares))
			f.Add(data, uint8(0), chunkSize-uint16(shares))
		}
	}
	path := f.TempDir() + "/text"
	f.Fuzz(func(t *testing.T, data string, shares uint8, letters uint16) {
		data = strings.Repeat("x", int(letters)) + data
		must.Do(os.WriteFile(path, []byte(data), 0o644))
		var got []string
		var r Reader
		var isBinary bool
		var err error
		for _, p := range slices.Concat(fileset.Share(must.Get(fileset.List([]string{path})), int(shares)+1, 0)...) {
			isBinary, err = r.Read(&p, Consumer{Line: func(line string) error {
				got = append(got, line)
				return nil
			}})
			if err != nil {
				break
			}
		}
		text, wantErr := wholeText(path, data)
		text, _, hasZero := strings.Cut(lineEnds.Replace(text), "\x00")
		var want []string
		for line := range strings.Lines(text) {
			want = append(want, strings.TrimSuffix(line, "\n"))
		}
		switch {
		case wantErr != nil:
			if err == nil && !isBinary {
				t.Errorf("got no error, want %v", wantErr)
			}
		case hasZero:
			if place := fmt.Sprintf("%s:%d: a zero byte", path, strings.Count(text, "\n")+1); !strings.HasPrefix(fmt.Sprint(err), place) {
				t.Errorf("got %v, want %s", err, place)
			}
		case err != nil || isBinary || !slices.Equal(got, want):
			t.Errorf("got %.50q, %v, %v, want %.50q", got, isBinary, err, want)
		}
	})
}

func wholeText(path, data string) (string, error) {
	r, err := new(plaintext.Decoder).NewReader(path, strings.NewReader(data))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}
