// Package csvfile reads the records of CSV files that are shared out in pieces. A record belongs to the piece in which it begins.
//
// A piece cannot tell by itself whether its first line lies inside a quoted cell. So before anyone reads, each reader finds the
// Effect of its last piece. Those of the readers before it, applied in turn, give the answer.
package csvfile

import (
	"errors"
	"io/fs"
	"reflect"
	"strings"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/textsplit"
	"github.com/farside/farside/internal/base/mem"
)

// A Reader reads pieces, one at a time.
type Reader struct {
	ahead  textsplit.Reader // for what is read out of turn
	record reflect.Value
	fields []field
	pass   func() error
}

// NewReader returns a reader that fills in the struct at a pointer, and then calls pass, for each record.
func NewReader(record any, pass func() error) (*Reader, error) {
	v := reflect.ValueOf(record).Elem()
	fields, err := fieldsOf(v.Type())
	return &Reader{record: v, fields: fields, pass: pass}, err
}

// EffectOf returns what the last piece of a share means for the next share. It seldom needs more than the last quoted cell.
// If the header is at fault, the result does not matter, as Read fails on every piece of that file.
func (r *Reader) EffectOf(last *fileset.Piece, afterRead func()) (Effect, error) {
	if last.End == last.Size {
		return Effect{}, nil
	}
	p, top, err := r.belowHeader(last)
	if _, isFromSystem := errors.AsType[*fs.PathError](err); isFromSystem {
		return Effect{}, err
	} else if top.table == nil {
		return Effect{}, nil
	}
	effect := NoEffect
	err = r.ahead.Backward(&p, func(block []byte) bool {
		afterRead()
		effect = effect.after(mem.String(block), top.splitter.separator)
		return effect.FromInside != effect.FromOutside
	})
	if p.Start == 0 {
		effect.FromInside = effect.FromOutside
	}
	return effect, err
}

// Read passes on the records of a piece, and otherwise is like lines.Read.
// InQuotes says whether the pieces before it end inside quotes.
func (r *Reader) Read(lines *textsplit.Reader, p *fileset.Piece, inQuotes bool) (isBinary bool, err error) {
	s := r.newState()
	if p.Start > 0 || p.End < p.Size {
		moved, top, err := r.belowHeader(p)
		if err != nil || top.table == nil {
			return false, err
		}
		if p = &moved; p.Start > 0 {
			s.table, s.splitter, s.isSkipping = top.table, top.splitter, inQuotes
		}
	}
	return lines.Read(p, textsplit.Consumer{Line: s.take, Borrows: true, IsOpen: s.isOpen, End: s.end})
}

// belowHeader reads a plain file up to its header. It returns a piece with any cut that may lie in those lines
// moved to one place below them, so that they all fall to the first piece.
func (r *Reader) belowHeader(p *fileset.Piece) (fileset.Piece, *state, error) {
	top, moved := r.newState(), *p
	_, err := r.ahead.Read(&fileset.Piece{File: p.File, End: p.Size}, textsplit.Consumer{End: top.end, Line: func(line string) error {
		if err := top.take(line); err != nil || top.table == nil {
			return err
		}
		return textsplit.ErrEnough
	}})
	below := min(top.search.size, p.Size)
	if p.Start > 0 {
		moved.Start = max(p.Start, below)
	}
	moved.End = max(p.End, below)
	return moved, top, err
}

// A state is how far the lines of a piece have been read.
type state struct {
	search     search
	table      *table // nil until the header is found
	splitter   *splitter
	isSkipping bool  // within a record of an earlier piece
	number     int64 // of the last line
	pass       func() error
}

func (r *Reader) newState() *state {
	return &state{search: search{record: r.record, fields: r.fields}, pass: r.pass}
}

func (s *state) take(line string) (err error) {
	s.number++
	if s.table == nil {
		if s.table, err = s.search.take(strings.Clone(line), s.number); s.table != nil {
			s.splitter = &s.search.best.splitter
		}
		return err
	} else if s.isSkipping {
		s.isSkipping = endsInQuotes(line, s.splitter.separator, true)
		return nil
	}
	if isWhole, err := s.splitter.take(line, s.number); !isWhole || err != nil {
		return err
	}
	if isRecord, err := s.table.read(&s.splitter.row); !isRecord {
		return err
	}
	if err := s.pass(); err != nil {
		return textsplit.AtLine(s.splitter.line, err)
	}
	return nil
}

func (s *state) isOpen() bool { return s.table != nil && s.splitter.isOpen }

func (s *state) end() error {
	if s.table == nil {
		return s.search.end()
	}
	return s.splitter.end()
}
