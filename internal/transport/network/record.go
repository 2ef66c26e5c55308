package network

import (
	"encoding/binary"
	"fmt"

	"github.com/farside/farside/internal/core/outbox"
)

// These records follow the one-sided ones of package outbox. Their headers have a number where those have a place.
const (
	// A reply has a length, and the results of one or more requests, from the oldest that had none.
	codeReply = outbox.FirstOtherCode + iota
	// A message has a length, and in its data a team's id and bytes for that team's collective. Its number is the receiver's local rank.
	codeMessage
	codeStatus  // requests one byte, the job.State of the PE whose local rank is the number; the reply confirms all that came before
	codeState   // the number is the sender's job.State
	codeEnding  // the job is over; see encodeEnding
	codeInquiry // asks what the PEs of that host are doing; see Inquire
	codesEnd
)

// This fails to compile if they reach the codes of atomics.
var _ [outbox.FirstAtomic - codesEnd]struct{}

const (
	// maxRecord bounds a record, so that a receiver needs no buffer of a size that the
	// sender chooses. The largest fills two of TLS's own records exactly.
	maxRecord = 32 << 10
	sizedHead = outbox.HeaderSize + outbox.LengthSize
	maxData   = maxRecord - sizedHead
)

// A record is one that has been taken off a stream.
type record struct {
	code   byte
	place  uint64 // or a number
	length int    // of a get
	data   []byte
}

// nextRecord returns the first record of a stream, and its size. That is zero if it has not come whole.
func nextRecord(stream []byte) (r record, size int, err error) {
	if len(stream) < outbox.HeaderSize {
		return r, 0, nil
	}
	r.code, r.place = stream[0], binary.LittleEndian.Uint64(stream)>>outbox.PlaceShift
	start, length := outbox.HeaderSize, 0
	switch r.code {
	case outbox.PutWord:
		length = 8
	case outbox.Put, outbox.Get, codeReply, codeMessage:
		if start = sizedHead; len(stream) < start {
			return r, 0, nil
		}
		if r.length = int(binary.LittleEndian.Uint16(stream[outbox.HeaderSize:])); r.length > maxData {
			return r, 0, fmt.Errorf("a record of length %d", r.length)
		}
		if r.code != outbox.Get {
			length = r.length
		}
	case codeStatus, codeState, codeEnding, codeInquiry:
	default:
		if r.code < outbox.FirstAtomic {
			return r, 0, fmt.Errorf("a record with the code %d", r.code)
		}
		length = outbox.WidthOf(r.code)
		if outbox.OpOf(r.code) == outbox.CompareSwap {
			length *= 2
		}
	}
	if len(stream) < start+length {
		return r, 0, nil
	}
	r.data = stream[start : start+length]
	return r, start + length, nil
}
