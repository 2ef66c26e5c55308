package plaintext_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/farside/farside/dist/internal/plaintext"
	"github.com/farside/farside/dist/internal/plaintext/packtest"
)

// decoder is shared, so that each file follows others, whole or damaged.
var decoder plaintext.Decoder

const oneTwo = "one\ntwo\n"

// streams each hold oneTwo.
var streams = map[string]string{"a.gz": packtest.Gzip(oneTwo), "a.zst": packtest.Zstd(oneTwo), "a.bz2": packtest.Bzip2OneTwo, "a.xz": packtest.XZ(oneTwo)}

func read(path string, file io.Reader) (string, error) {
	r, err := decoder.NewReader(path, file)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestDataThatIsCutAnywhereIsAnError(t *testing.T) {
	for name, stream := range streams {
		for size := range 2 * len(stream) {
			text, err := read(name, strings.NewReader((stream + stream)[:size]))
			if (err == nil) != (size == len(stream)) {
				t.Errorf("%d bytes of two %s of %d: got %q, %v", size, name, len(stream), text, err)
			}
		}
	}
	blocks := packtest.XZ(strings.Repeat(oneTwo, 2000))
	for size := range len(blocks) {
		if text, err := read("a.xz", strings.NewReader(blocks[:size])); err == nil {
			t.Errorf("%d of %d bytes in several blocks gave %d bytes and no error", size, len(blocks), len(text))
		}
	}
}

func TestAFlippedBitNeverChangesTheTextSilently(t *testing.T) {
	for name, stream := range streams {
		for bit := range 2 * 8 * len(stream) {
			damaged := []byte(stream + stream)
			damaged[bit/8] ^= 1 << (bit % 8)
			if text, err := read(name, strings.NewReader(string(damaged))); err == nil && text != oneTwo+oneTwo {
				t.Errorf("%s with bit %d flipped: got %q", name, bit, text)
			}
		}
	}
}

func TestWhatMayFollowAStream(t *testing.T) {
	zeros := strings.Repeat("\x00", 40_000)
	for name, stream := range streams {
		text, err := read(name, iotest.DataErrReader(strings.NewReader(stream+zeros+stream+zeros)))
		if name == "a.zst" && err == nil || name != "a.zst" && (err != nil || text != oneTwo+oneTwo) { // the zstd command refuses zeros too
			t.Errorf("%s with zeros: got %q, %v", name, text, err)
		}
		for _, trailer := range []string{"three\n", zeros + "three\n", "\n"} {
			if text, err := read(name, strings.NewReader(stream+trailer)); err == nil {
				t.Errorf("%s with a trailer of %d bytes: got %q and no error", name, len(trailer), text)
			}
		}
	}
}

func TestAnErrorOfTheFileIsNotTakenForItsEnd(t *testing.T) {
	errDisk := errors.New("disk failed")
	for name, stream := range streams {
		if _, err := read(name, io.MultiReader(strings.NewReader(strings.Repeat(stream, 200)), iotest.ErrReader(errDisk))); !errors.Is(err, errDisk) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLongZstdWindows(t *testing.T) {
	frame := func(windowLog byte) io.Reader { // with one raw block
		return strings.NewReader("\x28\xb5\x2f\xfd\x00" + string([]byte{(windowLog - 10) << 3}) + "\x41\x00\x00" + oneTwo)
	}
	if text, err := read("", frame(30)); text != oneTwo || err != nil {
		t.Errorf("1 GiB: got %q, %v", text, err)
	}
	if _, err := read("", frame(32)); !strings.Contains(fmt.Sprint(err), "window of more than 2 GiB") {
		t.Errorf("4 GiB: got %v", err)
	}
}

func TestTextThatLooksOddIsStillText(t *testing.T) {
	for _, text := range []string{"B", "BZh", "BZh9 is a name\n", "P", "(", "PAR1\n", "caf\xe9 cr\xe8me\n", "a\x01caf\xe9\x01b\n", "\x1b[1mbold\x1b[0m\n", strings.Repeat("\x14€€", 1000)} {
		if got, err := read("a.txt", strings.NewReader(text)); got != text || err != nil {
			t.Errorf("%.20q: got %.20q, %v", text, got, err)
		}
	}
}
