package carrier

import (
	"encoding/binary"
	"io"
)

// A recordLimit keeps TLS from reading past the record that it needs. The first
// bytes of a Link could otherwise wait in its buffer, where epoll does not see them.
type recordLimit struct {
	header [5]byte // type, version and length
	have   int     // bytes of header
	left   int     // bytes of the body
}

func (r *recordLimit) read(from io.Reader, b []byte) (int, error) {
	if r.left > 0 {
		n, err := from.Read(b[:min(len(b), r.left)])
		r.left -= n
		return n, err
	}
	n, err := from.Read(b[:min(len(b), len(r.header)-r.have)])
	if r.have += copy(r.header[r.have:], b[:n]); r.have == len(r.header) {
		r.have, r.left = 0, int(binary.BigEndian.Uint16(r.header[3:]))
	}
	return n, err
}
