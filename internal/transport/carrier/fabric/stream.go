package fabric

import (
	"bytes"
	"fmt"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/transport/carrier"
)

// window is how far a sender may be ahead of what its peer has read. It bounds what a provider may have to buffer.
const window = 1 << 20

// An incoming stream puts the bodies of messages back in order. Most are read straight from the provider's memory.
type incoming struct {
	kept               carrier.Queue
	lent               [][]byte // by the provider; those from firstLent on follow what is kept
	firstLent          int
	received, consumed int64
	early              map[int64][]byte // by offset
	earlyBytes         int64
}

func (in *incoming) unread() int64 { return in.received - in.consumed }

// add borrows body until keep.
func (in *incoming) add(offset int64, body []byte) error {
	limit, size := in.consumed+window, int64(len(body))
	if offset < in.received || offset+size > limit || in.received+in.earlyBytes+size > limit {
		return fmt.Errorf("%d bytes came for offset %d, where [%d:%d] was open", size, offset, in.received, limit)
	}
	if offset > in.received {
		if in.early == nil {
			in.early = map[int64][]byte{}
		}
		in.early[offset] = bytes.Clone(body)
		in.earlyBytes += size
		return nil
	}
	for {
		in.lent, in.received = append(in.lent, body), in.received+int64(len(body))
		if in.earlyBytes == 0 || in.early[in.received] == nil {
			return nil
		}
		body = in.early[in.received]
		delete(in.early, in.received)
		in.earlyBytes -= int64(len(body))
	}
}

// keep copies what is borrowed and unread.
func (in *incoming) keep() {
	for _, body := range in.lent[in.firstLent:] {
		in.kept.Push(body)
	}
	in.giveBack()
}

func (in *incoming) giveBack() {
	clear(in.lent)
	in.lent, in.firstLent = in.lent[:0], 0
}

func (in *incoming) read(b []byte) int {
	n := copy(b, in.kept.Bytes())
	in.kept.Drop(n)
	for n < len(b) && in.firstLent < len(in.lent) {
		body := &in.lent[in.firstLent]
		copied := min(len(b)-n, len(*body))
		mem.Copy(b[n:], *body)
		n, *body = n+copied, (*body)[copied:]
		if len(*body) == 0 {
			in.firstLent++
		}
	}
	if in.firstLent == len(in.lent) {
		in.giveBack()
	}
	in.consumed += int64(n)
	return n
}
