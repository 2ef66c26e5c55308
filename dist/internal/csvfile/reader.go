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
		effect = effect.after(mem.String(block), top.table.separator)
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
	s := &state{search: r.newSearch(), pass: r.pass}
	if p.Start > 0 || p.End < p.Size {
		moved, top, err := r.belowHeader(p)
		if err != nil || top.table == nil {
			return false, err
		}
		if p = &moved; p.Start > 0 {
			s.table, s.splitter.separator, s.isSkipping = top.table, top.table.separator, inQuotes
		}
	}
	return lines.Read(p, textsplit.Consumer{Line: s.take, Borrows: true, IsOpen: s.isOpen, End: s.end})
}

// belowHeader reads a plain file until its header is certain. It returns a piece with any cut that may lie in those lines
// moved to one place below them, so that they all fall to the first piece.
func (r *Reader) belowHeader(p *fileset.Piece) (fileset.Piece, *search, error) {
	top, moved := r.newSearch(), *p
	_, err := r.ahead.Read(&fileset.Piece{File: p.File, End: p.Size}, textsplit.Consumer{End: top.end, Line: func(line string) error {
		if err := top.take(strings.Clone(line)); err != nil || top.table == nil {
			return err
		}
		return textsplit.ErrEnough
	}})
	below := min(top.size, p.Size)
	if p.Start > 0 {
		moved.Start = max(p.Start, below)
	}
	moved.End = max(p.End, below)
	return moved, top, err
}

func (r *Reader) newSearch() *search { return &search{record: r.record, fields: r.fields} }

// A state is how far the lines of a piece have been read.
type state struct {
	search     *search
	table      *table // nil until the header is found
	splitter   splitter
	isSkipping bool  // within a record of an earlier piece
	number     int64 // of the last line
	pass       func() error
}

func (s *state) take(line string) error {
	if s.table == nil {
		return s.catchUp(s.search.take(strings.Clone(line)))
	}
	s.number++
	if s.isSkipping {
		s.isSkipping = endsInQuotes(line, s.splitter.separator, true)
		return nil
	}
	if isWhole, err := s.splitter.take(line, s.number); err != nil {
		return err
	} else if !isWhole {
		return s.splitter.checkLength()
	}
	if isRecord, err := s.table.read(&s.splitter.row); !isRecord {
		return err
	}
	if err := s.pass(); err != nil {
		return textsplit.AtLine(s.splitter.line, err)
	}
	return nil
}

// catchUp takes the result of a step of the search. If that has ended it, it reads the lines that the search has seen below the header.
func (s *state) catchUp(err error) error {
	if err != nil || s.search.table == nil {
		return err
	}
	s.table, s.splitter.separator, s.number = s.search.table, s.search.table.separator, s.search.number-int64(len(s.search.below))
	for _, line := range s.search.below {
		if err := s.take(line); err != nil {
			return err
		}
	}
	return nil
}

func (s *state) isOpen() bool { return s.splitter.isOpen }

func (s *state) end() error {
	if s.table == nil {
		if err := s.catchUp(s.search.end()); err != nil {
			return err
		}
	}
	return s.splitter.end()
}
