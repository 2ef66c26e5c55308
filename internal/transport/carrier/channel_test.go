package carrier

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A tape is a Link that plays back what it was sent, at most step bytes at a time, and then ends.
type tape struct {
	Link
	frames [][]byte
	unread []byte
	step   int
	paused bool
}

func (l *tape) Send(b []byte) (int, error) {
	l.frames = append(l.frames, bytes.Clone(b))
	return 0, nil
}

func (l *tape) Receive(b []byte) (int, error) {
	if len(l.unread) == 0 {
		return 0, io.EOF
	}
	l.paused = !l.paused
	if l.paused {
		return 0, nil
	}
	n := copy(b[:min(len(b), l.step)], l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

// keyedChannel has the same keys for the same life. With none, it is in the clear.
func keyedChannel(l Link, life uint64) *Channel {
	if life == 0 {
		return &Channel{link: l}
	}
	c := &Channel{link: l, tagSize: tagSize, out: &sealer{secret: make([]byte, secretSize), life: life}, in: &sealer{secret: make([]byte, secretSize), life: life}}
	if err := errors.Join(c.out.changeKey(), c.in.changeKey()); err != nil {
		panic(err)
	}
	return c
}

func framesOf(life uint64, payloads ...[]byte) [][]byte {
	l := new(tape)
	c := keyedChannel(l, life)
	for _, payload := range payloads {
		if _, err := c.Send(append(make([]byte, HeaderSize, HeaderSize+len(payload)+tagSize), payload...)); err != nil {
			panic(err)
		}
	}
	return l.frames
}

// play returns the payloads that a stream gives before its first error. It panics if any follows that.
func play(life uint64, stream []byte, step int) (payloads [][]byte, err error) {
	c := keyedChannel(&tape{unread: stream, step: step}, life)
	for err == nil {
		var payload []byte
		if payload, err = c.Receive(); payload != nil {
			payloads = append(payloads, bytes.Clone(payload))
		}
	}
	if payload, again := c.Receive(); payload != nil || again == nil {
		panic("the error was not final")
	}
	return payloads, err
}

func TestFramesArriveWholeHoweverTheyAreCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var payloads [][]byte
		for i, size := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, MaxPayload), rapid.IntRange(MaxPayload-30, MaxPayload)), 1, 8).Draw(t, "sizes") {
			payloads = append(payloads, bytes.Repeat([]byte{byte(i), 1, 2}, size)[:size])
		}
		life := rapid.SampledFrom([]uint64{0, 1, 100000, keyLife}).Draw(t, "life")
		got, err := play(life, slices.Concat(framesOf(life, payloads...)...), rapid.IntRange(3, 3*MaxFrame).Draw(t, "step"))
		if !errors.Is(err, io.EOF) || !slices.EqualFunc(got, payloads, bytes.Equal) {
			t.Fatalf("got %d of %d payloads, then %v", len(got), len(payloads), err)
		}
	})
}

var three = [][]byte{[]byte("the first"), []byte("the other"), []byte("the third")}

func wantOnly(t *testing.T, good int, life uint64, stream []byte, wantsEOF bool) {
	t.Helper()
	got, err := play(life, stream, len(stream))
	if !slices.EqualFunc(got, three[:good], bytes.Equal) || errors.Is(err, io.EOF) != wantsEOF {
		t.Fatalf("got %q, then %v; want %d payloads", got, err, good)
	}
}

func TestEveryChangedBitIsRefused(t *testing.T) {
	frames := framesOf(keyLife, three...)
	for bit := range 8 * 3 * len(frames[0]) {
		stream := slices.Concat(frames...)
		stream[bit/8] ^= 1 << (bit % 8)
		wantOnly(t, bit/8/len(frames[0]), keyLife, stream, false)
	}
}

func TestCutFrameGivesNothing(t *testing.T) {
	frames := framesOf(keyLife, three...)
	for size := range 3 * len(frames[0]) {
		wantOnly(t, size/len(frames[0]), keyLife, slices.Concat(frames...)[:size], true)
	}
	shortened := bytes.Clone(frames[1][:len(frames[1])-1])
	copy(shortened, framesOf(keyLife, three[1][1:])[0][:HeaderSize])
	wantOnly(t, 1, keyLife, slices.Concat(frames[0], shortened, frames[2]), false)
}

func TestRepeatedOrReorderedFramesAreRefused(t *testing.T) {
	for _, life := range []uint64{1, keyLife} {
		f := framesOf(life, three...)
		wantOnly(t, 0, life, slices.Concat(f[1], f[0], f[2]), false)
		wantOnly(t, 1, life, slices.Concat(f[0], f[0], f[1]), false)
		wantOnly(t, 1, life, slices.Concat(f[0], f[2]), false)
		wantOnly(t, 3, life, slices.Concat(f[0], f[1], f[2], f[0]), false)
	}
}

func TestKeysChangeAndNoNonceRepeats(t *testing.T) {
	const life = 3 * (4 + tagSize)
	same := slices.Repeat([][]byte{[]byte("same")}, 20)
	frames, seen := framesOf(life, same...), map[string]bool{}
	for _, frame := range frames {
		seen[string(frame[HeaderSize:][:4])] = true
	}
	underOneKey, _ := play(keyLife, slices.Concat(frames...), MaxFrame)
	if len(seen) != len(same) || seen["same"] || len(underOneKey) != 3 {
		t.Errorf("%d of %d frames differ, and the first key opens %d", len(seen), len(same), len(underOneKey))
	}
}

// The answers come from OpenSSL's HMAC and AES-GCM, for a first secret of zeros.
func TestFramesUnderTheFirstTwoKeys(t *testing.T) {
	frames := framesOf(1, []byte("same"), []byte("same"))
	for i, want := range []string{"219beab34c64d4c274d8ffd7c52eb6a714faef4e", "72f6785598145e3c26758845bcbb2be12fbe51c2"} {
		if got := hex.EncodeToString(frames[i][HeaderSize:]); got != want {
			t.Errorf("key %d: got %s, want %s", i, got, want)
		}
	}
}

func TestEveryBitOfAFramesNumberIsInItsNonce(t *testing.T) {
	k, seen := keyedChannel(nil, keyLife).out, map[[nonceSize]byte]bool{}
	for bit := range 65 {
		k.frames = 1 << bit
		if err := k.advance(1); err != nil || seen[k.nonce] {
			t.Fatalf("frame 1<<%d: the nonce repeats, or %v", bit, err)
		}
		seen[k.nonce] = true
	}
}

func TestLengthsOutOfRangeAreRefusedAtOnce(t *testing.T) {
	for _, length := range []int{0, tagSize, MaxPayload + tagSize + 1, 1<<lengthBits - 1} {
		wantOnly(t, 0, keyLife, binary.LittleEndian.AppendUint32(nil, headerFor(length)), false)
	}
}

func FuzzFrames(f *testing.F) {
	const life = 40
	sealed := slices.Concat(framesOf(life, three...)...)
	f.Add(sealed, uint16(7))
	f.Add(slices.Concat(framesOf(0, three...)...), uint16(1000))
	f.Fuzz(func(t *testing.T, stream []byte, step uint16) {
		if got, _ := play(life, stream, 1+int(step)); !bytes.HasPrefix(sealed, slices.Concat(framesOf(life, got...)...)) {
			t.Fatalf("opened %q", got)
		}
		if got, _ := play(0, stream, 1+int(step)); !bytes.HasPrefix(stream, slices.Concat(framesOf(0, got...)...)) {
			t.Fatalf("read %q", got)
		}
	})
}

// BenchmarkCipher gives the time that sealing alone takes for 1 MiB. Opening takes about as long.
func BenchmarkCipher(b *testing.B) {
	const frame = 64 << 10
	k, buffer := keyedChannel(nil, keyLife).out, make([]byte, frame+tagSize)
	for b.Loop() {
		for range 1 << 20 / frame {
			_ = k.seal(buffer)
		}
	}
}
