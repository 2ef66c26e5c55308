package dist

import (
	"slices"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/textsplit"
	"github.com/farside/farside/internal/core/distcore"
)

// An input is a member's share of the files that one call reads.
type input struct {
	call   distcore.Call
	pieces []fileset.Piece
	lines  textsplit.Reader
	binary []string // the paths that were left out
}

// A division is fileset.Share or fileset.ShareInOrder.
type division func(files []fileset.File, n, lister int) [][]fileset.Piece

// startInput is collective, and fails on all members or on none.
func startInput(c distcore.Call, paths []string, divide division, refusal error) (*input, error) {
	pieces, err := shareFiles(c, paths, divide, refusal)
	if err != nil {
		return nil, err
	}
	return &input{call: c, pieces: pieces, lines: textsplit.Reader{Meter: c.StartMeter(fileset.Sizes(pieces))}}, nil
}

func (in *input) stop() { in.lines.Meter.Stop() }

// read calls f for each piece, until it fails.
func (in *input) read(f func(*fileset.Piece) (isBinary bool, err error)) error {
	for i := range in.pieces {
		p := &in.pieces[i]
		in.lines.Meter.Enter(p.Path, p.Bytes())
		isBinary, err := f(p)
		in.lines.Meter.Leave()
		if err != nil {
			return in.call.Faultf("%w", err)
		} else if isBinary {
			in.binary = append(in.binary, p.Path)
		}
	}
	return nil
}

func (in *input) readLines(c textsplit.Consumer) error {
	return in.read(func(p *fileset.Piece) (bool, error) { return in.lines.Read(p, c) })
}

// finish is collective. It takes the error of read, and returns one on all members or on none.
func (in *input) finish(err error) error {
	if err := in.call.FirstError(err); err != nil {
		return err
	}
	return reportBinary(in.call, in.binary)
}

// finishInOrder is finish, but a member with a later error of its own gets the first one too. So the team's size changes no result.
func (in *input) finishInOrder(err error) error {
	if slices.Contains(distcore.Gather(in.call, err != nil)[:in.call.Rank()], true) {
		err = nil
	}
	return in.finish(err)
}
