package carrier

import (
	"bytes"
	"sync"
)

// A Queue of bytes holds no memory while it is empty.
type Queue struct{ buffer *bytes.Buffer }

var queues = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Bytes returns what the queue holds, until it next changes.
func (q *Queue) Bytes() []byte {
	if q.buffer == nil {
		return nil
	}
	return q.buffer.Bytes()
}

// Len returns how much it holds.
func (q *Queue) Len() int { return len(q.Bytes()) }

// Push adds a copy of b at the end.
func (q *Queue) Push(b []byte) {
	if len(b) == 0 {
		return
	}
	if q.buffer == nil {
		q.buffer = queues.Get().(*bytes.Buffer)
	}
	q.buffer.Write(b)
}

// Drop removes n bytes from the start.
func (q *Queue) Drop(n int) {
	if n == 0 {
		return
	}
	q.buffer.Next(n)
	if q.buffer.Len() == 0 {
		q.buffer.Reset()
		queues.Put(q.buffer)
		q.buffer = nil
	}
}
