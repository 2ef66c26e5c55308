package halo

import (
	"cmp"

	"github.com/farside/farside/shmem"
)

// Fold combines each ghost into its owner's element, as when finite elements are assembled or a transposed matrix is applied.
// It leaves the ghosts as they are. The operations are those of [shmem.Reduce].
//
// Fold is an exchange in the other direction, and needs no barrier either. An owner takes the PEs in the order of their
// ranks, so floats have the same bits in every run of one job size.
func Fold[T shmem.Number](p *Plan[T], op shmem.Op) {
	p.checkIdle("Fold")
	if !combine[T](op, nil, nil, nil) {
		panic(p.misuse("Fold", "the operation %v is not defined on %T", op, T(0)))
	}
	p.folds.start(true)
	for i := range p.folds.links {
		l := &p.folds.links[i]
		combine(op, p.cells, l.in.indices, p.folds.receive(l))
	}
}

// Each of these combines values[i] into cells[at[i]], or reports that op is not defined on the type.

func combineNumbers[T shmem.Number](op shmem.Op, cells []T, at []int32, values []T) bool {
	switch op {
	case shmem.OpSum:
		for i, index := range at {
			cells[index] += values[i]
		}
	case shmem.OpProd:
		for i, index := range at {
			cells[index] *= values[i]
		}
	default:
		return false
	}
	return true
}

func combineOrdered[T interface {
	shmem.Number
	cmp.Ordered
}](op shmem.Op, cells []T, at []int32, values []T) bool {
	switch op {
	case shmem.OpMin:
		for i, index := range at {
			cells[index] = min(cells[index], values[i])
		}
	case shmem.OpMax:
		for i, index := range at {
			cells[index] = max(cells[index], values[i])
		}
	default:
		return combineNumbers(op, cells, at, values)
	}
	return true
}

func combineIntegers[T shmem.Integer | int8 | int16 | uint8 | uint16](op shmem.Op, cells []T, at []int32, values []T) bool {
	switch op {
	case shmem.OpAnd:
		for i, index := range at {
			cells[index] &= values[i]
		}
	case shmem.OpOr:
		for i, index := range at {
			cells[index] |= values[i]
		}
	case shmem.OpXor:
		for i, index := range at {
			cells[index] ^= values[i]
		}
	default:
		return combineOrdered(op, cells, at, values)
	}
	return true
}
