package main

// A matrix is one PE's rows. Those entries of row i that are not zero are from starts[i] up to starts[i+1].
type matrix struct {
	starts  []int
	columns []int
	values  []float64
}

// membrane returns rows of the matrix that ties each point of a square to its four neighbours.
func membrane(side, lo, hi int) *matrix {
	a := &matrix{starts: []int{0}}
	for row := lo; row < hi; row++ {
		a.columns, a.values = append(a.columns, row), append(a.values, 4)
		for _, way := range [][2]int{{-1, 0}, {0, -1}, {0, 1}, {1, 0}} {
			if y, x := row/side+way[0], row%side+way[1]; min(x, y) >= 0 && max(x, y) < side {
				a.columns, a.values = append(a.columns, y*side+x), append(a.values, -1)
			}
		}
		a.starts = append(a.starts, len(a.columns))
	}
	return a
}

// multiply finds the element for each entry's column at its slot in the vector.
func (a *matrix) multiply(product, vector []float64, slots []int32) {
	for i := range product {
		sum := 0.0
		for k := a.starts[i]; k < a.starts[i+1]; k++ {
			sum += a.values[k] * vector[slots[k]]
		}
		product[i] = sum
	}
}
