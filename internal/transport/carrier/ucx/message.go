//go:build cgo

package ucx

import "encoding/binary"

// A token names a link at its receiving end. It is random, and told only to the peer.
type token [16]byte

// A header starts each message. Its counts are of bytes since the link opened, and
// only grow, so the order in which messages come does not matter.
type header struct {
	token    token
	offset   uint64 // of the body in the sender's stream
	received uint64 // how much the sender holds, or has read, of the other stream
	consumed uint64 // how much of that it has read
	awaited  uint64 // the sender wants an answer once this much of its stream is received
}

const headerSize = 48

func (h *header) encode() (b [headerSize]byte) {
	copy(b[:], h.token[:])
	for i, count := range [...]uint64{h.offset, h.received, h.consumed, h.awaited} {
		binary.LittleEndian.PutUint64(b[len(h.token)+8*i:], count)
	}
	return b
}

func decode(message []byte) (h header, body []byte, ok bool) {
	if len(message) < headerSize {
		return h, nil, false
	}
	count := func(i int) uint64 { return binary.LittleEndian.Uint64(message[len(h.token)+8*i:]) }
	return header{token(message), count(0), count(1), count(2), count(3)}, message[headerSize:], true
}
