package dist

import (
	"bytes"
	"unsafe"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/internal/base/mem"
)

// A Sender sends to a mailbox from one goroutine of [Mailbox.Parallel].
type Sender[T any] struct {
	lanes []engine.Lane // of out, if Send may write there by itself
	slow  func(int, T)
	out   *engine.Writer
	plan  *codec.Plan
}

func (s *Sender[T]) init(out *engine.Writer) {
	s.out, s.plan, s.slow = out, codec.For[T](), s.sendEncoded
	if s.plan.IsPlain() {
		s.lanes, s.slow, out.Stride = out.Lanes, s.sendPlain, strideOf[T]()
	}
}

// strideOf gives even an empty message a byte, by which to count them.
func strideOf[T any]() int { return max(mem.SizeOf[T](), 1) }

// Send is [Mailbox.Send].
func (s *Sender[T]) Send(to int, v T) { send(s.lanes, to, v, s.slow) }

// send must inline into the user's code. The inliner charges less for calling a parameter than a function.
func send[T any](lanes []engine.Lane, to int, v T, slow func(int, T)) {
	if uint(to) < uint(len(lanes)) {
		if l := &lanes[to]; l.Used < l.Limit {
			*(*T)(unsafe.Add(l.Start, l.Used)) = v
			l.Used += max(int(unsafe.Sizeof(v)), 1)
			return
		}
	}
	slow(to, v)
}

func (s *Sender[T]) sendPlain(to int, v T) {
	*(*T)(mem.Pointer(s.out.Reserve(s.out.Call, to, strideOf[T]()))) = v
	s.out.KeepUp(s.out.Call)
}

func (s *Sender[T]) sendEncoded(to int, v T) {
	s.encode(to, &v)
	s.out.KeepUp(s.out.Call)
}

func (s *Sender[T]) encode(to int, v *T) {
	codec.Append(s.plan, s.out.Reserve(s.out.Call, to, max(codec.Size(s.plan, v), 1))[:0], v)
}

// gather adds many messages to a lane, and lets no handler run meanwhile.
func (s *Sender[T]) gather(to int, values []T) {
	if s.lanes == nil {
		for i := range values {
			s.encode(to, &values[i])
		}
		return
	}
	for stride := strideOf[T](); len(values) > 0; {
		first := s.out.Reserve(s.out.Call, to, stride)
		l := &s.lanes[to]
		n := copy(unsafe.Slice((*T)(mem.Pointer(first)), 1+(l.Limit-l.Used)/stride), values)
		l.Used, values = l.Used+(n-1)*stride, values[n:]
	}
}

// receiver turns a handler of values into one of bytes. With ownSlices, no slice shares memory with another.
func receiver[T any](ownSlices bool, handle func(from int, batch []T)) func(from int, data []byte) {
	d := codec.Decoder{Plan: codec.For[T](), OwnSlices: ownSlices}
	if d.IsPlain() {
		return func(from int, data []byte) {
			handle(from, unsafe.Slice((*T)(mem.Pointer(data)), len(data)/strideOf[T]()))
		}
	}
	var batch []T
	return func(from int, data []byte) {
		if d.HasStrings {
			data = bytes.Clone(data) // which the strings point into
		}
		for len(data) > 0 {
			var zero T
			batch = append(batch, zero)
			rest, _ := codec.Next(&d, data, &batch[len(batch)-1])
			data = data[max(len(data)-len(rest), 1):]
		}
		d.EndBatch()
		handle(from, batch[:len(batch):len(batch)])
		clear(batch)
		batch = batch[:0]
	}
}
