package halo

// A stripe is count runs of length cells, whose starts lie stride apart.
type stripe struct{ start, stride, length, count int }

// A selection is some cells of an array, in an order. It has stripes, or else indices.
type selection struct {
	stripes []stripe
	indices []int32
	size    int
}

func (s *selection) add(stripes ...stripe) {
	s.stripes = append(s.stripes, stripes...)
	for _, one := range stripes {
		s.size += one.length * one.count
	}
}

func run(start, length int) (s selection) {
	s.add(stripe{start, length, length, 1})
	return s
}

// shortestCopy is the length from which a run is quicker to copy whole than cell by cell.
const shortestCopy = 16

// selectionOf returns the cells at some indices, as stripes if they form long runs.
func selectionOf(indices []int32) (s selection) {
	for first, next := 0, 1; first < len(indices); first, next = next, next+1 {
		for next < len(indices) && indices[next] == indices[next-1]+1 {
			next++
		}
		if len(s.stripes) > len(indices)/shortestCopy {
			return selection{indices: indices, size: len(indices)}
		}
		s.add(stripe{int(indices[first]), next - first, next - first, 1})
	}
	return s
}

func (s *selection) isOneRun() bool { return len(s.stripes) == 1 && s.stripes[0].count == 1 }

func (s *selection) runs() (n int) {
	for _, one := range s.stripes {
		n += one.count
	}
	return n + len(s.indices)
}

// packedAt returns where each stripe, or else all the indices' cells, would lie if they were side by side from start on.
func (s *selection) packedAt(start int) []stripe {
	if s.indices != nil {
		return run(start, s.size).stripes
	}
	packed := make([]stripe, len(s.stripes))
	for i, one := range s.stripes {
		packed[i] = stripe{start, one.length, one.length, one.count}
		start += one.length * one.count
	}
	return packed
}

// pack returns the selected cells side by side: where they lie, or else in the buffer.
func pack[T any](buffer, cells []T, s *selection) []T {
	if s.isOneRun() {
		return cells[s.stripes[0].start:][:s.size]
	}
	gather(buffer, cells, s.indices)
	rest := buffer
	for _, one := range s.stripes {
		copyRuns(rest, one.length, cells[one.start:], one.stride, one)
		rest = rest[one.length*one.count:]
	}
	return buffer[:s.size]
}

func gather[T any](dst, cells []T, indices []int32) {
	dst = dst[:len(indices)]
	for i, index := range indices {
		dst[i] = cells[index]
	}
}

func unpack[T any](cells []T, stripes []stripe, packed []T) {
	for _, one := range stripes {
		copyRuns(cells[one.start:], one.stride, packed, one.length, one)
		packed = packed[one.length*one.count:]
	}
}

func copyRuns[T any](dst []T, dstStride int, src []T, srcStride int, s stripe) {
	for i := range s.count {
		if s.length == 1 {
			dst[i*dstStride] = src[i*srcStride]
		} else {
			copy(dst[i*dstStride:][:s.length], src[i*srcStride:])
		}
	}
}
