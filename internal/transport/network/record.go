package network

import (
	"encoding/binary"
	"errors"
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
	codeKey     // requests the key to a chunk; see keys.go
	codesEnd
)

// This fails to compile if they reach the codes of atomics.
var _ [outbox.FirstAtomic - codesEnd]struct{}

const (
	// A frame with two of the largest records just fits one packet of the kernel's, which has less than 64 KiB.
	maxData   = 32<<10 - 256
	sizedHead = outbox.HeaderSize + outbox.LengthSize
	maxRecord = sizedHead + maxData
)

var errCutShort = errors.New("a record that its frame cuts short")

// A record is one that has been taken from a frame.
type record struct {
	code   byte
	place  uint64 // or a number
	length int    // of a get
	data   []byte
}

// nextRecord returns the first of some records, and its size.
func nextRecord(records []byte) (r record, size int, err error) {
	if len(records) < outbox.HeaderSize {
		return r, 0, errCutShort
	}
	r.code, r.place = records[0], binary.LittleEndian.Uint64(records)>>outbox.PlaceShift
	start, length := outbox.HeaderSize, 0
	switch r.code {
	case outbox.PutWord:
		length = 8
	case outbox.Put, outbox.Get, codeReply, codeMessage:
		if start = sizedHead; len(records) < start {
			return r, 0, errCutShort
		}
		if r.length = int(binary.LittleEndian.Uint16(records[outbox.HeaderSize:])); r.length > maxData {
			return r, 0, fmt.Errorf("a record of length %d", r.length)
		}
		if r.code != outbox.Get {
			length = r.length
		}
	case codeKey:
		length = keyRequestSize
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
	if len(records) < start+length {
		return r, 0, errCutShort
	}
	r.data = records[start : start+length]
	return r, start + length, nil
}
