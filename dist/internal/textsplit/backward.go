package textsplit

import (
	"cmp"
	"slices"

	"github.com/farside/farside/dist/internal/fileset"
)

// largestBlock is about the most that Backward reads at once. It stays in a core's cache.
const largestBlock = 512 << 10

// Backward calls f with the text of a plain piece, in blocks of whole lines with their ends, from the last block to the first.
// It stops when f returns false. F must not keep a block.
func (r *Reader) Backward(p *fileset.Piece, f func(block []byte) (more bool)) error {
	r.prepare()
	contents, err := p.Open()
	if err != nil {
		return err
	}
	err = r.backward(p, contents, f)
	return cmp.Or(contents.Close(), err)
}

func (r *Reader) backward(p *fileset.Piece, contents *fileset.Contents, f func([]byte) bool) error {
	var block []byte
	end := int64(-1) // of the next block; found only once a line is known to begin in the piece
	for limit, size := p.End, int64(chunkSize); limit > p.Start; limit, size = limit-size, min(2*size, largestBlock) {
		first, err := r.findLine(contents, max(p.Start, limit-size), limit)
		if err != nil {
			return err
		} else if first >= limit {
			continue
		}
		if end < 0 {
			if end, err = r.findLine(contents, p.End, p.Size); err != nil {
				return err
			}
		}
		first = afterMark(p, first)
		block = slices.Grow(block[:0], int(end-first))[:end-first]
		if _, err := contents.ReadAt(block, first); err != nil || !f(block) {
			return err
		}
		end = first
	}
	return nil
}
