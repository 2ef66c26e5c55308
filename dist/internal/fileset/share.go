package fileset

import (
	"cmp"
	"slices"

	"github.com/farside/farside/dist/internal/plaintext"
)

const (
	openCost         = 1 << 10 // opening a file takes about as long as handling this many bytes
	compressionRatio = 4       // how much text a compressed byte is taken to hold
)

// A Piece is a file's bytes from Start up to End. That is all of a file that cannot be split.
type Piece struct {
	File
	Start, End int64
}

// IsPlain reports whether the file's text can be read from any offset.
func (f *File) IsPlain() bool {
	return !f.IsStream && (f.Form == plaintext.Plain || f.Form == plaintext.Marked)
}

func (f *File) isForLister() bool { return f.IsStream || f.isPrivate }

func (f *File) cost() int64 {
	switch f.Form {
	case plaintext.Compressed:
		return openCost + compressionRatio*f.Size
	case plaintext.Binary:
		return openCost
	}
	return openCost + f.Size
}

// offsetAt returns how far a plain file has been read when a part of its cost is paid. The cost of opening is spread over its bytes.
func (f *File) offsetAt(paid int64) int64 {
	if paid == f.cost() {
		return f.Size
	}
	return int64(float64(paid) / float64(f.cost()) * float64(f.Size))
}

// Share divides files, each once, into n shares of about equal work. Share number lister gets those that only the process that listed them can read.
// Each other file that cannot be split goes to the lightest share, largest first, and the rest top the shares up.
func Share(files []File, n, lister int) [][]Piece {
	var whole, rest []*File
	var restCost int64
	shares, loads := make([][]Piece, n), make([]int64, n)
	give := func(i int, f *File) {
		shares[i], loads[i] = append(shares[i], Piece{*f, 0, f.Size}), loads[i]+f.cost()
	}
	for i := range files {
		switch f := &files[i]; {
		case f.isRepeat:
		case f.isForLister():
			give(lister, f)
		case f.IsPlain():
			rest, restCost = append(rest, f), restCost+f.cost()
		default:
			whole = append(whole, f)
		}
	}
	slices.SortStableFunc(whole, func(a, b *File) int { return cmp.Compare(b.cost(), a.cost()) })
	for _, f := range whole {
		give(slices.Index(loads, slices.Min(loads)), f)
	}
	level, i := levelAfter(loads, restCost), 0
	for _, f := range rest {
		for start, paid := int64(0), int64(0); paid < f.cost(); {
			for loads[i] >= level {
				i++
			}
			part := min(f.cost()-paid, level-loads[i])
			paid, loads[i] = paid+part, loads[i]+part
			if end := f.offsetAt(paid); end > start {
				shares[i], start = append(shares[i], Piece{*f, start, end}), end
			}
		}
	}
	return shares
}

// levelAfter returns the load that the lightest shares reach when more is poured into them.
func levelAfter(loads []int64, more int64) (level int64) {
	for i, load := range slices.Sorted(slices.Values(loads)) {
		if i > 0 && load >= level {
			break
		}
		more += load
		level = (more + int64(i)) / int64(i+1)
	}
	return level
}
