package main

import (
	"bytes"
	"encoding/gob"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/farside/farside/shmem"
)

const (
	pieceSize = 1 << 20
	openCost  = 1 << 10 // opening a file takes about as long as counting this many bytes
)

// A piece stands for the words of a file that begin from Start up to End.
type piece struct {
	Path       string
	Start, End int64
}

// shareOut returns the caller's share of the files under dir. One PE lists
// them for all, as the directory may be changing.
func shareOut(world *shmem.Team, dir string) (mine []piece, err error) {
	out := make([][]byte, world.Size())
	if world.Rank() == 0 {
		shares, err := divide(dir, world.Size())
		if err != nil {
			return nil, err
		}
		for rank, share := range shares {
			var encoded bytes.Buffer
			if err := gob.NewEncoder(&encoded).Encode(share); err != nil {
				return nil, err
			}
			out[rank] = encoded.Bytes()
		}
	}
	err = gob.NewDecoder(bytes.NewReader(shmem.Exchange(world, out)[0])).Decode(&mine)
	return mine, err
}

// divide cuts the files under dir into pieces, and puts each in the lightest of n shares.
func divide(dir string, n int) ([][]piece, error) {
	shares, loads := make([][]piece, n), make([]int64, n)
	err := walk(dir, func(path string, size int64) {
		for start := int64(0); start == 0 || start < size; start += pieceSize {
			p := piece{path, start, start + pieceSize}
			if p.End >= size {
				p.End = math.MaxInt64 // files in /proc hold more than their size says
			}
			lightest := slices.Index(loads, slices.Min(loads))
			shares[lightest] = append(shares[lightest], p)
			loads[lightest] += openCost + min(pieceSize, size-start)
		}
	})
	return shares, err
}

// walk visits the regular files under dir. Unlike filepath.WalkDir, it follows dir itself if that is a link.
func walk(dir string, visit func(path string, size int64)) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := strings.TrimSuffix(dir, "/") + "/" + entry.Name()
		if entry.IsDir() {
			if err := walk(path, visit); err != nil {
				return err
			}
		} else if entry.Type().IsRegular() {
			info, err := entry.Info()
			if err != nil {
				return err
			}
			visit(path, info.Size())
		}
	}
	return nil
}

// read returns the piece's words, whole, as a part of buffer.
func (p piece) read(buffer *bytes.Buffer) ([]byte, error) {
	f, err := os.Open(p.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	buffer.Reset()
	from := max(p.Start-1, 0) // the byte before tells whether a word begins at Start
	if _, err := buffer.ReadFrom(io.NewSectionReader(f, from, p.End-from)); err != nil {
		return nil, err
	}
	first := 0
	if p.Start > 0 {
		if first = slices.IndexFunc(buffer.Bytes(), isSpace); first < 0 {
			return nil, nil
		}
	}
	if int64(buffer.Len()) < p.End-from {
		return buffer.Bytes()[first:], nil
	}
	// The last word may run on past End.
	for searched := buffer.Len() - 1; ; {
		if i := slices.IndexFunc(buffer.Bytes()[searched:], isSpace); i >= 0 {
			return buffer.Bytes()[first : searched+i], nil
		}
		searched = buffer.Len()
		if n, err := buffer.ReadFrom(io.NewSectionReader(f, from+int64(searched), 4<<10)); n == 0 || err != nil {
			return buffer.Bytes()[first:], err
		}
	}
}
