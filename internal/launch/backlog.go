package launch

import (
	"bytes"
	"errors"
	"os"
)

// A backlog is a queue of bytes. It keeps the newest in memory, and any more
// in a file that has no name.
type backlog struct {
	wholeLines int64 // the number of bytes up to and with the last newline

	file       *os.File
	start, end int64 // of the oldest bytes, in file
	newest     []byte
}

func (b *backlog) size() int64 { return b.end - b.start + int64(len(b.newest)) }

func (b *backlog) add(data []byte) {
	if last := bytes.LastIndexByte(data, '\n'); last >= 0 {
		b.wholeLines = b.size() + int64(last) + 1
	}
	b.newest = append(b.newest, data...)
}

// spill keeps less than chunkSize bytes in memory. On an error it drops the rest.
func (b *backlog) spill() (err error) {
	if len(b.newest) < chunkSize {
		return nil
	}
	if b.file == nil {
		b.file, err = namelessFile()
	}
	if err == nil {
		var n int
		n, err = b.file.WriteAt(b.newest, b.end)
		b.end += int64(n)
	}
	b.newest = b.newest[:0]
	b.wholeLines = min(b.wholeLines, b.size())
	return err
}

// take removes the oldest n bytes and gives them to use, in pieces that are
// not empty.
func (b *backlog) take(n int64, use func([]byte)) (err error) {
	b.wholeLines = max(b.wholeLines-n, 0)
	if fromFile := min(n, b.end-b.start); fromFile > 0 {
		n -= fromFile
		err = b.takeFromFile(fromFile, use)
	}
	if n > 0 {
		use(b.newest[:n])
		b.newest = b.newest[:copy(b.newest, b.newest[n:])]
	}
	return err
}

func (b *backlog) takeFromFile(n int64, use func([]byte)) (err error) {
	stop := b.start + n
	buffer := make([]byte, min(n, chunkSize))
	for at := b.start; at < stop && err == nil; at += chunkSize {
		piece := buffer[:min(stop-at, chunkSize)]
		if _, err = b.file.ReadAt(piece, at); err == nil {
			use(piece)
		}
	}
	if b.start = stop; b.start == b.end {
		err = errors.Join(err, b.file.Close())
		b.file, b.start, b.end = nil, 0, 0
	}
	return err
}

func namelessFile() (*os.File, error) {
	f, err := os.CreateTemp("", "farside-output-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
