package archive

import (
	"io"
	"iter"
	"reflect"
)

// Size returns the size of the records of some slices, which have n elements in all.
func (l *Layout) Size(n int, slices iter.Seq[reflect.Value]) (size int) {
	if l.isFixed {
		return n * l.least
	}
	for slice := range slices {
		for values, i := runOf(slice), 0; i < values.len; i++ {
			size += l.size(values.at(i))
		}
	}
	return size
}

// A Writer writes one PE's records of one part.
type Writer struct {
	Member int
	Chunks []Chunk // so far

	out     io.Writer
	buffer  []byte
	records int // in buffer
}

// Write writes the elements of some slices, whose type has the given layout.
func (w *Writer) Write(out io.Writer, l *Layout, slices iter.Seq[reflect.Value]) error {
	w.out = out
	write := w.encode
	if l.isDense {
		write = w.copy
	}
	for slice := range slices {
		if err := write(l, runOf(slice)); err != nil {
			return err
		}
	}
	if l.refusal != nil {
		return l.refusal
	}
	return w.flush()
}

func (w *Writer) copy(l *Layout, values run) error {
	for i, most := 0, max(ChunkSize/l.stride, 1); i < values.len; i += most {
		n := min(most, values.len-i)
		// The copy keeps the checksum true of what is written, even if a late put or another goroutine changes an element.
		w.buffer, w.records = append(w.buffer, values.bytes(i, n)...), n
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) encode(l *Layout, values run) error {
	for i := range values.len {
		w.buffer, w.records = l.append(w.buffer, values.at(i)), w.records+1
		if len(w.buffer) >= ChunkSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) flush() error {
	data, records := w.buffer, w.records
	w.buffer, w.records = w.buffer[:0], 0
	if records == 0 {
		return nil
	}
	w.Chunks = append(w.Chunks, Chunk{Size: len(data), Records: records, Writer: w.Member, Checksum: checksum(data)})
	_, err := w.out.Write(data)
	return err
}
