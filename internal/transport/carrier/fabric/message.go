package fabric

import "encoding/binary"

// A token names a link at its receiving end. It is random and even, and told only to the peer.
type token uint64

// A header starts each message. Its counts are the low halves of numbers of bytes since the link
// opened. Those only grow, so the order in which messages come does not matter.
type header struct {
	token token
	// A message with no body is a receipt, or else it asks for one.
	asks bool
	// count is a body's offset in its stream, how much a receipt's sender has received, or how much a receipt is asked for.
	count uint32
	// consumed is how much the sender has read of the other stream.
	consumed uint32
}

// HeadSize is the size of the carrier's own part of a message.
const HeadSize = 16

func (h header) encode(b *[HeadSize]byte) {
	if h.asks {
		h.token++
	}
	binary.LittleEndian.PutUint64(b[:], uint64(h.token))
	binary.LittleEndian.PutUint64(b[8:], uint64(h.count)|uint64(h.consumed)<<32)
}

func decode(message []byte) (h header, body []byte, ok bool) {
	if len(message) < HeadSize {
		return h, nil, false
	}
	first, counts := binary.LittleEndian.Uint64(message), binary.LittleEndian.Uint64(message[8:])
	return header{token(first &^ 1), first&1 != 0, uint32(counts), uint32(counts >> 32)}, message[HeadSize:], true
}

// widen returns the number that has the given low half, and is nearest to another.
func widen(low uint32, near int64) int64 { return near + int64(int32(low-uint32(near))) }
