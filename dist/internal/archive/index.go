// Package archive reads and writes the files of dist.Save, for one PE. Their format is in docs/dist-format.md.
package archive

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	magic   = "\x89FARSIDE"
	version = 1
	// stampSize covers the magic, the version and their checksum, which all versions have.
	stampSize = 16
	// HeaderSize is where the first chunk starts.
	HeaderSize = 40
	// ChunkSize is the size at which a writer ends a chunk.
	ChunkSize = 1 << 20
	entrySize = 24
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// An Index says what a file holds.
type Index struct {
	Writers int
	Parts   []Part
	// Checksum is that of the index as read, which covers those of all chunks.
	Checksum uint32
}

// A Part is a sequence of records of one type.
type Part struct {
	Type   string
	Chunks []Chunk
}

// A Chunk is a run of whole records from one writer. Its Offset is known only once ReadIndex has listed it.
type Chunk struct {
	Offset, Size, Records, Writer int
	Checksum                      uint32
}

// Records returns the number of records from the writers before the given one.
func (p Part) Records(beforeWriter int) (n int) {
	for _, c := range p.Chunks {
		if c.Writer < beforeWriter {
			n += c.Records
		}
	}
	return n
}

// CommonRecords returns the number of records from the first writer that has any. It reports whether all others that have any have the same.
func (p Part) CommonRecords() (n int, areAlike bool) {
	if len(p.Chunks) == 0 {
		return 0, true
	}
	first := slices.IndexFunc(p.Chunks, func(c Chunk) bool { return c.Writer != p.Chunks[0].Writer })
	if first < 0 {
		first = len(p.Chunks)
	}
	// Equal records are cut into equal chunks.
	for i, c := range p.Chunks {
		model, startsWriter := p.Chunks[i%first], i == 0 || c.Writer != p.Chunks[i-1].Writer
		if startsWriter != (i%first == 0) || c.Size != model.Size || c.Records != model.Records || c.Checksum != model.Checksum {
			return 0, false
		}
	}
	return p.Records(p.Chunks[0].Writer + 1), len(p.Chunks)%first == 0
}

// Encode returns what goes before the chunks in a file, and what goes after them.
func (x *Index) Encode() (header, index []byte) {
	index, end := le.AppendUint32(le.AppendUint32(nil, uint32(x.Writers)), uint32(len(x.Parts))), HeaderSize
	for _, p := range x.Parts {
		index = append(le.AppendUint32(index, uint32(len(p.Type))), p.Type...)
		index = le.AppendUint64(index, uint64(len(p.Chunks)))
		for _, c := range p.Chunks {
			index = le.AppendUint64(le.AppendUint64(index, uint64(c.Size)), uint64(c.Records))
			index = le.AppendUint32(le.AppendUint32(index, uint32(c.Writer)), c.Checksum)
			end += c.Size
		}
	}
	header = le.AppendUint32([]byte(magic), version)
	header = le.AppendUint32(header, checksum(header))
	header = le.AppendUint64(le.AppendUint64(header, uint64(end)), uint64(len(index)))
	header = le.AppendUint32(header, checksum(index))
	return le.AppendUint32(header, checksum(header[stampSize:])), index
}

// Damaged describes a flaw in a file.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+format, args...)
}

func readAt(file io.ReaderAt, b []byte, offset int) error {
	if n, err := file.ReadAt(b, int64(offset)); n == len(b) {
		return nil
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return errors.New("the file was cut short while it was read")
}

// ReadIndex reads and checks all but the chunks of a file of the given size. Those it lists lie within the file.
func ReadIndex(file io.ReaderAt, size int) (*Index, error) {
	header := make([]byte, min(size, HeaderSize))
	if err := readAt(file, header, 0); err != nil {
		return nil, err
	}
	switch n := min(size, len(magic)); {
	case string(header[:n]) != magic[:n]:
		return nil, errors.New("the file is not one that dist.Save wrote")
	case size >= stampSize && checksum(header[:12]) != le.Uint32(header[12:]):
		return nil, Damaged("its version fails the checksum")
	case size >= stampSize && le.Uint32(header[8:]) != version:
		return nil, fmt.Errorf("the file has format version %d, and this release of Farside reads only version %d", le.Uint32(header[8:]), version)
	case size < HeaderSize:
		return nil, fmt.Errorf("the file is cut short: it has %d bytes", size)
	case checksum(header[stampSize:36]) != le.Uint32(header[36:]):
		return nil, Damaged("its header fails the checksum")
	}
	start, length, sum := le.Uint64(header[16:]), le.Uint64(header[24:]), le.Uint32(header[32:])
	switch end := start + length; {
	case start < HeaderSize || end < start:
		return nil, Damaged("its header puts %d bytes of index at byte %d", length, start)
	case end > uint64(size):
		return nil, fmt.Errorf("the file is cut short: it has %d of %d bytes", size, end)
	case end < uint64(size):
		return nil, Damaged("it has %d bytes instead of %d", size, end)
	}
	index := make([]byte, length)
	if err := readAt(file, index, int(start)); err != nil {
		return nil, err
	}
	if checksum(index) != sum {
		return nil, Damaged("its index fails the checksum")
	}
	x, ok := parseIndex(index, int(start))
	if !ok {
		return nil, Damaged("its index does not describe its contents")
	}
	x.Checksum = sum
	return x, nil
}

// parseIndex reports whether b is an index whose chunks fill the file up to end.
func parseIndex(b []byte, end int) (x *Index, ok bool) {
	if len(b) < 8 {
		return nil, false
	}
	x = &Index{Writers: int(le.Uint32(b))}
	parts, offset := le.Uint32(b[4:]), HeaderSize
	for b = b[8:]; parts > 0; parts-- {
		if len(b) < 12 || int(le.Uint32(b)) > len(b)-12 {
			return nil, false
		}
		p := Part{Type: string(b[4:][:le.Uint32(b)])}
		chunks, previous := le.Uint64(b[4+len(p.Type):]), 0
		if b = b[12+len(p.Type):]; chunks > uint64(len(b)/entrySize) {
			return nil, false
		}
		for range chunks {
			c := Chunk{offset, int(le.Uint64(b)), int(le.Uint64(b[8:])), int(le.Uint32(b[16:])), le.Uint32(b[20:])}
			if c.Records < 1 || c.Size < c.Records || c.Size > end-offset || c.Writer < previous || c.Writer >= x.Writers {
				return nil, false
			}
			p.Chunks, b, offset, previous = append(p.Chunks, c), b[entrySize:], offset+c.Size, c.Writer
		}
		x.Parts = append(x.Parts, p)
	}
	return x, x.Writers > 0 && len(b) == 0 && offset == end
}
