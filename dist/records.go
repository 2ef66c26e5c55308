package dist

import (
	"cmp"

	"github.com/farside/farside/dist/internal/csvfile"
	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/jsonline"
	"github.com/farside/farside/dist/internal/textsplit"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// CSV calls f for each record of the CSV files that paths name, on exactly one member. It is collective.
// Paths, compressions and what f may do are as for [Lines].
//
// Members get consecutive shares: the records of rank 0, then of rank 1, and so on, are those of the files in order.
// If some records are bad, or f fails, every member gets the error that comes first in that order, with its file and line.
//
// T is a struct. Each exported field, also of an embedded struct, is filled from the column of its name, or of the name in its csv tag.
// Letter case, spaces, _ and - in names do not matter. Other columns are ignored. A field may be a string, a bool, a number, a [time.Time],
// a [time.Duration] or an [encoding.TextUnmarshaler], or a pointer to one, which is nil for an empty cell. Options may follow the name:
//
//	type Order struct {
//		ID     int       `csv:"order no"`
//		Note   string    `csv:",keepspace"`        // is not trimmed
//		Count  int       `csv:",optional"`         // is zero if its cell is empty, or there is no such column
//		Weight *float64  `csv:",missing=NA"`       // is nil for NA too
//		Price  float64   `csv:",decimal=comma"`    // 1.234,5; the opposite is decimal=point
//		Placed time.Time `csv:",layout=2/1/2006"`  // as for time.Parse; or unix, unixmilli, unixmicro or unixnano
//		Sent   time.Time `csv:",zone=Europe/Rome"` // for times that give no zone, instead of UTC
//		Seen   bool      `csv:"-"`                 // has no column
//	}
//
// Each file has its own header, which is its first row that names all the columns that are not optional. Rows above it are a title.
// One that looks like a record is an error, unless an empty row follows the title; docs/dist.md has the details.
// The header also shows the separator: a comma, a semicolon, a tab or a |. A first line such as sep=: names another.
// Empty rows are left out, and so is space around a value, unless it is within quotes. A line end within quotes becomes \n.
// A value that is not UTF-8 is read as Windows-1252.
//
// What could mean two things is an error unless a tag settles it: the date 03/04/2026, the number 1,234,
// and 1.234 for an integer or between semicolons. So is a row with fewer cells than the header, or with more that are not empty.
// A record of several lines may take up to 16 MiB.
//
// F may keep its record. Each of its strings then holds a block of 8 KiB in memory, unless it is cloned.
func CSV[T any](t *shmem.Team, paths []string, f func(T) error) error {
	c := callOn(t, "dist.CSV")
	defer c.RunErrands()()
	var record T
	reader, err := csvfile.NewReader(&record, func() error { return f(record) })
	in, err := startInput(c, paths, fileset.ShareInOrder, cmp.Or(refuseNil(f == nil, "f"), err))
	if err != nil {
		return err
	}
	defer in.stop()
	inQuotes, err := startsInQuotes(in, reader)
	if err != nil {
		return err
	}
	return in.finishInOrder(in.read(func(p *fileset.Piece) (bool, error) { return reader.Read(&in.lines, p, inQuotes) }))
}

// startsInQuotes reports whether the first line of the caller's share lies inside a quoted cell. It is collective.
func startsInQuotes(in *input, reader *csvfile.Reader) (inQuotes bool, err error) {
	effect := csvfile.NoEffect
	if len(in.pieces) > 0 {
		last := &in.pieces[len(in.pieces)-1]
		in.lines.Meter.Enter(last.Path, 0)
		effect, err = reader.EffectOf(last, in.lines.Meter.Step)
		in.lines.Meter.Leave()
	}
	for _, earlier := range distcore.Gather(in.call, effect)[:in.call.Rank()] {
		inQuotes = earlier.Apply(inQuotes)
	}
	return inQuotes, in.call.FirstError(err)
}

// JSONLines calls f for each record of files that have one JSON value on each line, on exactly one member. It is collective.
// Paths, compressions and what f may do are as for [Lines], and shares and errors as for [CSV].
//
// Package github.com/go-json-experiment/json fills each T, by its json tags and methods. Letter case, _ and - in names do not matter,
// but spaces do: "first name" needs the tag `json:"first name"`. Unknown names are ignored,
// and a field stays zero if its name is missing or its value is null; make it a pointer to tell. A name that an object has twice is an error.
// An integer may be written as 12.0 or 1e3, and a [time.Time] or [time.Duration] in any form that CSV reads.
// A tag such as `json:"day,format:'2/1/2006'"` allows that form only.
// Empty lines are left out, and a line that is not UTF-8 is read as Windows-1252.
func JSONLines[T any](t *shmem.Team, paths []string, f func(T) error) error {
	c := callOn(t, "dist.JSONLines")
	defer c.RunErrands()()
	in, err := startInput(c, paths, fileset.ShareInOrder, refuseNil(f == nil, "f"))
	if err != nil {
		return err
	}
	defer in.stop()
	var record T
	decoder := jsonline.NewDecoder(&record)
	return in.finishInOrder(in.readLines(textsplit.Consumer{Borrows: true, Line: func(line string) error {
		if isRecord, err := decoder.Decode(line); !isRecord {
			return err
		}
		return f(record)
	}}))
}
