package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/observe/scribe"
)

// A Piece is some of the events of one host's finished trace.
type Piece struct {
	Lines []byte
	// The last piece has the host's state.
	IsLast, Complete bool
	Missed           uint64
	Limit            int64
}

// StartPart is Start for one host of a job whose trace is gathered elsewhere. The file has no name.
// Its limit is the host's share of the whole.
func StartPart(j *job.Job, limit int64) (*Drain, error) {
	const prefix = "farside-trace-"
	file, err := os.CreateTemp("", prefix)
	if err != nil {
		return nil, scribe.Trace.CannotWrite(filepath.Join(os.TempDir(), prefix), err)
	}
	defer os.Remove(file.Name())
	d, err := Start(j, file.Name(), Limit{Bytes: limit})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	d.part = file
	return d, nil
}

// Split hands over a finished part piece by piece, for as long as send allows.
func (d *Drain) Split(send func(Piece) bool) error {
	const pieceSize = 1 << 20
	file := d.part
	defer file.Close()
	if _, err := file.Seek(int64(len(opening)), io.SeekStart); err != nil {
		return d.incomplete(err)
	}
	var piece Piece
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, pieceSize), 64*pieceSize)
	for lines.Scan() {
		if bytes.HasPrefix(lines.Bytes(), []byte(stateStart)) {
			piece.IsLast = true
			err := json.Unmarshal(lines.Bytes(), &struct{ Args *Piece }{&piece})
			send(piece)
			return d.incomplete(err)
		}
		if piece.Lines = append(append(piece.Lines, lines.Bytes()...), '\n'); len(piece.Lines) >= pieceSize {
			if !send(piece) {
				return d.incomplete(errors.New("interrupted"))
			}
			piece.Lines = nil
		}
	}
	return d.incomplete(cmp.Or(lines.Err(), errors.New("it has no end")))
}

// A Gathering makes one file of the traces of several hosts. The file is valid after each piece.
type Gathering struct {
	path       string
	document   document
	pes        int
	incomplete int // hosts
	limit      Limit
	ending     state
	failure    error
}

// Gather starts the file.
func Gather(path string, hosts, pes int, limit Limit) (*Gathering, error) {
	g := &Gathering{path: path, pes: pes, incomplete: hosts, limit: limit}
	if err := g.document.create(path, g.closing()); err != nil {
		_ = g.document.file.Close() // it may be nil
		return nil, scribe.Trace.CannotWrite(path, err)
	}
	return g, nil
}

func (g *Gathering) closing() []byte { return g.ending.append(nil, 0, g.pes) }

// Add takes each host's pieces in order.
func (g *Gathering) Add(p Piece) {
	if p.IsLast && p.Complete {
		g.incomplete--
	}
	g.ending.Complete, g.ending.Missed = g.incomplete == 0, g.ending.Missed+p.Missed
	if p.Limit > 0 && g.ending.Limit == 0 {
		g.ending.Limit = g.limit.Bytes
		g.limit.announce(g.path)
	}
	if g.failure == nil {
		g.failure = g.document.write(p.Lines, g.closing())
	}
}

// Close returns why the file could not be written, if so.
func (g *Gathering) Close() error {
	if err := cmp.Or(g.failure, g.document.file.Close()); err != nil {
		return scribe.Trace.CannotWrite(g.path, err)
	}
	return nil
}
