package fileset

import "github.com/farside/farside/internal/core/distcore"

// Bytes returns the piece's size as a distcore.Meter takes it.
func (p *Piece) Bytes() int64 {
	if p.IsStream {
		return distcore.Unsized
	}
	return p.End - p.Start
}

// Sizes returns the Bytes of each piece.
func Sizes(pieces []Piece) []int64 {
	sizes := make([]int64, len(pieces))
	for i := range pieces {
		sizes[i] = pieces[i].Bytes()
	}
	return sizes
}
