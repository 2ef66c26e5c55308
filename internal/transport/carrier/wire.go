package carrier

import (
	"encoding/binary"
	"net"
)

// A wire lies under TLS, and keeps it from reading past the record that it needs.
// The first bytes of a Link would otherwise be lost in its buffer.
type wire struct {
	net.Conn
	header [5]byte // type, version and length
	have   int     // bytes of header
	left   int     // bytes of the body
}

func (w *wire) Read(b []byte) (int, error) {
	if w.left > 0 {
		n, err := w.Conn.Read(b[:min(len(b), w.left)])
		w.left -= n
		return n, err
	}
	n, err := w.Conn.Read(b[:min(len(b), len(w.header)-w.have)])
	w.have += copy(w.header[w.have:], b[:n])
	if w.have == len(w.header) {
		w.have, w.left = 0, int(binary.BigEndian.Uint16(w.header[3:]))
	}
	return n, err
}
