// Package bar shows on a terminal how far a job has come with reading its input, and keeps out of the way of the job's output.
package bar

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/launch/hub"
)

const (
	// A read shows no bar until it has reached this hub.Progress.Age.
	shortRead = 1500 * time.Millisecond
	// usualColumns is the width of a terminal that does not tell its own.
	usualColumns = 80
)

// Config describes where a bar is shown.
type Config struct {
	Terminal *os.File
	Mark     Mark
	// IsForeground reports whether the job may draw on the terminal now.
	IsForeground func() bool
	// Claim is told when the bar appears and goes.
	Claim func(isShown bool)
	// IsTyped says that the job's standard input is the keyboard.
	IsTyped bool
	// IsInPipeline says that another program gets the job's output. It may take the screen, as a pager does.
	IsInPipeline bool
}

// A Bar belongs to one run of a job. A nil Bar shows nothing.
type Bar struct {
	Config
	progress atomic.Pointer[hub.Progress]
	isDue    atomic.Bool // a goroutine is about to draw
	isShared atomic.Bool // see Share

	mu        sync.Mutex // guards the rest, and writes to the terminal
	place     place      // where it was drawn last; only the Mark knows whether it is still there
	size      unix.Winsize
	isMidLine bool // the job's output ends in an unfinished line
	isClosed  bool
}

// New returns nil for NoMark.
func New(cfg Config) *Bar {
	if cfg.Mark == NoMark {
		return nil
	}
	b := &Bar{Config: cfg}
	b.progress.Store(new(hub.Progress))
	return b
}

// Show does not wait for the terminal.
func (b *Bar) Show(p hub.Progress) {
	if b == nil || *b.progress.Swap(&p) == p || b.isDue.Swap(true) {
		return
	}
	go func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.isDue.Store(false)
		b.draw()
	}()
}

// Write writes some of the job's output to a terminal, which may be the bar's.
func (b *Bar) Write(terminal *os.File, data []byte) (int, error) {
	if b == nil || len(data) == 0 {
		return terminal.Write(data)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.place == inLine {
		b.erase()
		defer b.draw()
	}
	b.isMidLine = data[len(data)-1] != '\n'
	return terminal.Write(data)
}

// Share says that from now on output may reach the terminal without Write.
func (b *Bar) Share() {
	if b != nil && !b.isShared.Swap(true) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.draw()
	}
}

// Close erases the bar for good.
func (b *Bar) Close() {
	if b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.isClosed = true
		b.erase()
	}
}

func (b *Bar) erase() {
	if b.place != nowhere {
		b.Mark.Erase(b.Terminal)
		b.place = nowhere
		b.Claim(false)
	}
}

func (b *Bar) draw() {
	p := *b.progress.Load()
	size, _ := sizeOf(b.Terminal) // a terminal that has gone takes no writes either
	place := b.placeFor(p, size)
	if place == nowhere {
		b.erase()
		return
	}
	b.Claim(true)
	was, frame := b.Mark.take(), ""
	b.Mark.set(place)
	isNew := was != place || size != b.size
	if isNew && was != nowhere {
		frame = was.eraser() + eraseBelow // a narrower window has wrapped the old bar
	}
	line := text(p, cmp.Or(int(size.Col), usualColumns)-1) + eraseRight // a full row would wrap on some terminals
	if place == inLine {
		frame += "\r" + line + "\r"
	} else {
		if isNew {
			frame += freeRowBelow
		}
		frame += fmt.Sprintf(saveCursor+scrollUpTo+goToRow+"%s"+restoreCursor, size.Row-1, size.Row, line)
	}
	b.place, b.size = place, size
	_, _ = b.Terminal.WriteString(frame)
}

func (b *Bar) placeFor(p hub.Progress, size unix.Winsize) place {
	const fewestRows = 3 // two must scroll
	isShared := b.isShared.Load()
	switch {
	case b.isClosed || p.Age < shortRead || p.HasStdin && b.IsTyped || !b.IsForeground():
		return nowhere
	case (isShared || b.IsInPipeline) && b.isTaken():
		return nowhere
	case isShared && size.Row >= fewestRows:
		return belowText
	case isShared || b.isMidLine:
		return nowhere
	}
	return inLine
}

// isTaken reports whether some program reads single keys, and so probably draws on the whole screen.
func (b *Bar) isTaken() bool {
	modes, err := unix.IoctlGetTermios(int(b.Terminal.Fd()), unix.TCGETS)
	return err != nil || modes.Lflag&unix.ICANON == 0
}
