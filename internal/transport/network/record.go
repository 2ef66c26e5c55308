package network

import (
	"encoding/binary"
	"fmt"
)

// A link carries records: a header, and for some kinds data. All numbers are little-endian.
//
//	byte 0      kind
//	bytes 1-2   operation and width of an atomic; byte 1 is a state or an urge
//	bytes 4-7   length of the data, or for a get of the reply
//	bytes 8-15  a place in the heap, a team, or an ending's status and rank
const (
	headerSize = 16
	// maxData bounds a record, so that a receiver needs no buffer of a size that the
	// sender chooses. With its header, the largest fills two of TLS's own records exactly.
	maxData = 32<<10 - headerSize
)

type kind uint8

const (
	kindPut     kind = iota + 1
	kindGet          // has a reply; one of length zero only confirms what came before
	kindUpdate       // an atomic; the data is its operand and expected value
	kindFetch        // the same, with a reply
	kindReply        // to the oldest request that has none yet
	kindMessage      // bytes for a team's collective
	kindState        // the sender's job.State
	kindEnding       // the job is over; op is 1 if the program asked for that
	kindUrge         // a job.Urge for the receiver's host
	kindInquiry      // asks what the PEs of that host are doing; see Inquire
)

const atomicSize = 16

type header struct {
	kind      kind
	op, width uint8
	length    int
	word      uint64
}

func (h header) dataSize() int {
	if h.kind == kindGet {
		return 0
	}
	return h.length
}

func appendRecord(batch []byte, h header, data []byte) []byte {
	batch = binary.LittleEndian.AppendUint64(batch, uint64(h.kind)|uint64(h.op)<<8|uint64(h.width)<<16|uint64(h.length)<<32)
	return append(binary.LittleEndian.AppendUint64(batch, h.word), data...)
}

// nextRecord takes the first record off a stream. Its kind is zero if it has not come whole.
func nextRecord(stream []byte) (h header, data, rest []byte, err error) {
	if len(stream) < headerSize {
		return header{}, nil, stream, nil
	}
	h = header{kind(stream[0]), stream[1], stream[2], int(binary.LittleEndian.Uint32(stream[4:])), binary.LittleEndian.Uint64(stream[8:])}
	if h.kind < kindPut || h.kind > kindInquiry || h.length > maxData {
		return header{}, nil, nil, fmt.Errorf("a record of kind %d and length %d", h.kind, h.length)
	}
	end := headerSize + h.dataSize()
	if len(stream) < end {
		return header{}, nil, stream, nil
	}
	return h, stream[headerSize:end], stream[end:], nil
}
