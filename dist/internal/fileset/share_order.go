package fileset

import "slices"

// ShareInOrder is Share, but the shares hold the files in their order, and are only as even as that allows.
// So the lister gets all from the first to the last of the files that only it can read.
func ShareInOrder(files []File, n, lister int) [][]Piece {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.isRepeat })
	shares := make([][]Piece, n)
	first, end := len(files), 0
	for i := range files {
		if files[i].isForLister() {
			first, end = min(first, i), i+1
		}
	}
	if end == 0 {
		pour(shares, files)
		return shares
	}
	pour(shares[:lister+1], files[:first])
	pour(shares[lister:lister+1], files[first:end])
	pour(shares[lister:], files[end:])
	return shares
}

// pour fills one share after another. Each aims at an even part of what is left, since a file that cannot be split may have upset an earlier one.
func pour(shares [][]Piece, files []File) {
	var left int64
	for i := range files {
		left += files[i].cost()
	}
	var start, paid int64 // of files[0]
	for i := range shares {
		others := int64(len(shares) - i - 1)
		for room := (left + others) / (others + 1); room > 0; {
			f := &files[0]
			part := f.cost() - paid
			if f.IsPlain() {
				part = min(part, room)
			} else if part > 2*room && len(shares[i]) > 0 {
				break
			}
			paid, room, left = paid+part, room-part, left-part
			if end := f.offsetAt(paid); end > start || !f.IsPlain() {
				shares[i], start = append(shares[i], Piece{*f, start, end}), end
			}
			if paid == f.cost() {
				files, start, paid = files[1:], 0, 0
			}
		}
	}
}
