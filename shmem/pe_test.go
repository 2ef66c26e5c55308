package shmem_test

import (
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

func TestNameAndVersion(t *testing.T) {
	if !strings.HasPrefix(shmem.Name(), "Farside ") || shmem.MajorVersion != 1 || shmem.MinorVersion != 6 {
		t.Errorf("got %q for OpenSHMEM %d.%d", shmem.Name(), shmem.MajorVersion, shmem.MinorVersion)
	}
}

func TestInitNestsAndMayFollowFinalize(t *testing.T) {
	for range 3 {
		pe := must.Get(shmem.Init())
		equalSlices(t, pe, "rank and size", []int{pe.Rank(), pe.Size()}, []int{0, 1})
		equal(t, pe, "the inner Init", must.Get(shmem.Init()), pe)
		a := alloc[int](pe, 2)
		a.On(0).Set(1, 4)
		pe.Finalize()
		equal(t, pe, "Initialized after the inner Finalize", pe.Initialized(), true)
		equalSlices(t, pe, "array", a.Local(), []int{0, 4})
		equal(t, pe, "sum", shmem.ReduceValue(pe.World(), shmem.OpSum, 3), 3)
		a.Local()[0] = 9 // the next round's array must not inherit this
		pe.Finalize()
		equal(t, pe, "Initialized after the last Finalize", pe.Initialized(), false)
		pe.Finalize()
	}
}
