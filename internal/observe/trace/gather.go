package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
)

// A Piece is some of the events of one host's finished trace.
type Piece struct {
	Lines []byte
	// The last piece has the host's state.
	IsLast, Complete bool
	Missed           uint64
}

// Split hands over a finished trace, piece by piece.
func Split(path string, send func(Piece)) error {
	const pieceSize = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(int64(len(opening)), io.SeekStart); err != nil {
		return err
	}
	var piece Piece
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, pieceSize), 64*pieceSize)
	for lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte(stateStart)) {
			piece.IsLast = true
			err := json.Unmarshal(lines.Bytes(), &struct{ Args *Piece }{&piece})
			send(piece)
			return err
		}
		if piece.Lines = append(append(piece.Lines, lines.Bytes()...), '\n'); len(piece.Lines) >= pieceSize {
			send(piece)
			piece.Lines = nil
		}
	}
	return cmp.Or(lines.Err(), errors.New("it has no end"))
}

// A Gathering makes one file of the traces of several hosts. The file is valid after each piece.
type Gathering struct {
	path       string
	document   document
	pes        int
	incomplete int // hosts
	missed     uint64
	failure    error
}

// Gather starts the file.
func Gather(path string, hosts, pes int) (*Gathering, error) {
	g := &Gathering{path: path, pes: pes, incomplete: hosts}
	if err := g.document.create(path, g.state()); err != nil {
		_ = g.document.file.Close() // it may be nil
		return nil, cannotWrite(path, err)
	}
	return g, nil
}

func (g *Gathering) state() []byte { return appendState(nil, 0, g.pes, g.incomplete == 0, g.missed) }

// Add takes each host's pieces in order.
func (g *Gathering) Add(p Piece) {
	if p.IsLast && p.Complete {
		g.incomplete--
	}
	g.missed += p.Missed
	if g.failure == nil {
		g.failure = g.document.write(p.Lines, g.state())
	}
}

// Close returns why the file could not be written, if so.
func (g *Gathering) Close() error {
	if err := cmp.Or(g.failure, g.document.file.Close()); err != nil {
		return cannotWrite(g.path, err)
	}
	return nil
}
