package dist_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
	"github.com/farside/farside/upc"
)

type progress struct {
	Step  int
	Model []float64
	Notes savedRecord
}

// A solver is a user's part with a piece of each kind. Element i of its matrix and of its table is i.
type solver struct {
	progress
	names         []string
	rows, columns int
	matrix        []int
	table         *upc.Array[int]
	loads         int
}

func newSolver(pe *shmem.PE, rows, columns, myRows int) *solver {
	return &solver{rows: rows, columns: columns, matrix: make([]int, myRows*columns), table: must.Get(upc.Alloc[int](pe, rows*columns, 2))}
}

func (s *solver) Stored() []any {
	get := func(i int, elements []int) { s.table.Get(i, elements) }
	put := func(i int, elements []int) { s.table.Put(i, elements) }
	return []any{
		dist.Same(&s.progress), &s.names, dist.AfterLoad(func() { s.loads++ }),
		dist.Share(s.matrix, s.rows, s.columns), dist.Global([]int{s.rows, s.columns}, get, put),
	}
}

func identity(i int) int { return i }

func drawCuts(t *rapid.T, n, members int) []int {
	return slices.Sorted(slices.Values(append(rapid.SliceOfN(rapid.IntRange(0, n), members-1, members-1).Draw(t, "cuts"), 0, n)))
}

func TestPartsLoadAtAnySize(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	rapid.Check(t, func(t *rapid.T) {
		saver, loader := layouts.Draw(t, "saver"), layouts.Draw(t, "loader")
		rows, columns := rapid.IntRange(0, 9).Draw(t, "rows"), rapid.SampledFrom([]int{1, 3, 40_001}).Draw(t, "columns")
		want, cuts := progress{rows, slices.Repeat([]float64{0.5}, columns), savedRecordOf(rows)}, drawCuts(t, rows, saver.Size)
		saver.run(t, func(pe *shmem.PE) {
			lo, hi := cuts[pe.Rank()], cuts[pe.Rank()+1]
			s := newSolver(pe, rows, columns, hi-lo)
			s.progress, s.matrix = want, valuesFrom(lo*columns, hi*columns, identity)
			s.table.Put(lo*columns, s.matrix)
			lo, hi = dist.Block(pe.World(), rows)
			s.names = valuesFrom(lo, hi, savedNameOf)
			check("Save and its hooks", []any{dist.Save(pe.World(), path, s), s.loads}, []any{nil, 0})
		})
		cuts = drawCuts(t, rows, loader.Size)
		loader.run(t, func(pe *shmem.PE) {
			lo, hi := cuts[pe.Rank()], cuts[pe.Rank()+1]
			s := newSolver(pe, rows, columns, hi-lo)
			check("Load and its hooks", []any{dist.Load(pe.World(), path, s), s.loads, s.progress}, []any{nil, 1, want})
			check("matrix", slices.Equal(s.matrix, valuesFrom(lo*columns, hi*columns, identity)), true)
			lo, hi = dist.Block(pe.World(), rows)
			check("names", s.names, valuesFrom(lo, hi, savedNameOf))
			for i, v := range s.table.Owned() {
				if *v != i {
					check("element", *v, i)
				}
			}
		})
	})
}

func TestFailedLoadChangesNoPart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		old := newSolver(pe, 3, 2, 1)
		old.Step, old.names, old.matrix = 1, []string{"old"}, []int{1, 1}
		old.table.Put(2*pe.Rank(), old.matrix)
		check("Save", dist.Save(pe.World(), path, old, &[]int{pe.Rank()}), nil)
		refuses := func(s *solver, last any, cause string) {
			wantErrorText(dist.Load(pe.World(), path, s, last), cause)
			check("parts", []any{s.progress, s.names, slices.Max(append(s.matrix, 0)), s.table.At(0), s.loads}, []any{progress{}, []string(nil), 0, 0, 0})
		}
		refuses(newSolver(pe, 3, 2, 1), dist.Same(new(int)), "part 5: it was saved as a slice that differed between the PEs, so load it without Same")
		refuses(newSolver(pe, 3, 2, 1), dist.Share([]int{0, 0}, 6), "part 5: it has 3 elements in the file, but 6 here")
		refuses(newSolver(pe, 3, 2, 2), new([]int), "part 3: the members hold 12 elements in all, but the array has 3x2")
		refuses(newSolver(pe, 2, 3, min(pe.Rank(), 1)), new([]int), `part 3 is "array of 3x2 int" in the file, but "array of 2x3 int" here`)
	})
}

// Every release must open this file, from before there was Same. Three PEs had the same step and model, and only the first a title. Of x they had 5, 0 and 1 elements.
const plainSlices = "testdata/slices.saved"

func TestPlainSlicesLoadAsParts(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		var step int
		var steps []int
		var model []float64
		var title string
		lo, hi := 6*pe.Rank()/pe.Size(), 6*(pe.Rank()+1)/pe.Size()
		x := make([]int32, hi-lo)
		for _, first := range []dist.Part{dist.Same(&step), dist.Same(&steps)} {
			check("Load", dist.Load(pe.World(), plainSlices, first, dist.Same(&model), dist.Same(&title), dist.Share(x, 3, 2)), nil)
		}
		check("parts", []any{step, steps, model, title, x}, []any{42, []int{42}, []float64{1, 2, 3, 4, 5, 6}, "run", []int32{0, 1, 2, 3, 4, 5}[lo:hi]})

		var titles []string
		wantErrorText(dist.Load(pe.World(), plainSlices, &steps, dist.Same(new(float64)), &titles, &x), "part 2: it was saved as a slice of 6 elements, so it is not one value for Same")
		wantErrorText(dist.Load(pe.World(), plainSlices, &steps, &model, &titles, dist.Same(&x)), "part 4: it was saved as a slice that differed")
		check("Load", dist.Load(pe.World(), plainSlices, &steps, &model, &titles, &x), nil)
		check("all copies of the model", shmem.Collect(pe.World(), model), slices.Repeat([]float64{1, 2, 3, 4, 5, 6}, 3))
	})
}

func TestSameComparesSlicesOfManyChunks(t *testing.T) {
	const chunk = 1 << 20
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		for _, lengths := range [][]int{{2, 2, 2}, {0, 2, 2}, {0, 0, 0}, {2, 1, 1}, {1, 2, 0}, {2, 2, 1}} {
			data, got := make([]byte, lengths[pe.Rank()]*chunk), []byte{1}
			check("Save", dist.Save(pe.World(), path, &data), nil)
			err := dist.Load(pe.World(), path, dist.Same(&got))
			if slices.Contains(lengths, 1) {
				wantErrorText(err, "differed between the PEs")
			} else {
				check("Load", []any{err, len(got)}, []any{nil, lengths[1] * chunk})
			}
		}
	})
}

// Every release must open this file too. It is what saveEachKind writes on two PEs.
const eachKind = "testdata/parts.saved"

func saveEachKind(pe *shmem.PE, path string) error {
	return dist.Save(pe.World(), path, dist.Same(new(42)), dist.Same(&[]paddedPair{{1, 2}, {3, 4}}), dist.Share(valuesFrom(3*pe.Rank(), 3*pe.Rank()+3, identity), 2, 3))
}

func TestPartsAreStoredAsEver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 2}.run(t, func(pe *shmem.PE) { check("Save", saveEachKind(pe, path), nil) })
	check("file", contentsOf(path), contentsOf(eachKind))
}

func TestSameLoadsAsAPlainSlice(t *testing.T) {
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		var steps []int
		var model []paddedPair
		lo, hi := dist.Block(pe.World(), 6)
		check("Load", dist.Load(pe.World(), eachKind, &steps, &model, dist.Share(make([]int, hi-lo), 2, 3)), nil)
		check("parts", []any{steps, model}, []any{[]int{42}, []paddedPair{{1, 2}, {3, 4}}})
	})
}

type byValue struct{ places []int }

func (p byValue) Stored() []any { return []any{&p.places} }

type ofPointers struct{ places *[]int }

func (p ofPointers) Stored() []any { return []any{p.places} }

type endless struct{ _ int }

func (p *endless) Stored() []any { return []any{p} }

func TestSaveChecksItsParts(t *testing.T) {
	path, wantUnchanged := oldFile(t)
	layout{Size: 3, Hosts: 2}.run(t, func(pe *shmem.PE) {
		reach := func(int, []int) {}
		for _, test := range []struct {
			part  any
			cause string
		}{
			{dist.Same(&progress{Model: []float64{1, float64(pe.Rank() / 2)}}), "the values of Same differ between PE 0 and PE 2"},
			{dist.Same((*int)(nil)), "the *int of Same is nil"},
			{dist.Same(new(map[int]int)), "type map[int]int cannot travel"},
			{new(int), "*int is not a pointer to a slice, a *upc.Array, a *dist.Map or a dist.Part, such as dist.Same returns"},
			{dist.Share([]int{1}), "the array has no shape"},
			{dist.Share([]int{1}, 4), "the members hold 3 elements in all, but the array has 4"},
			{dist.Share([]int{1}, -1, -3), "no array has the shape [-1 -3]"},
			{dist.Global([]int{math.MaxInt, 2}, reach, reach), "no array has the shape"},
			{dist.Global([]int{1}, reach, nil), "put is nil"},
			{dist.AfterLoad(nil), "the function of AfterLoad is nil"},
			{(*solver)(nil), "the *dist_test.solver is nil"},
			{&byValue{}, "the method Stored of *dist_test.byValue points into a copy"},
			{&embedding{}, "*dist_test.embedding would store only the part that it embeds"},
			{embeddingPointer[int]{solver: &solver{}}, "dist_test.embeddingPointer[int] would store only the part that it embeds"},
			{&struct{ embedding }{}, "*struct { dist_test.embedding } would store only the part that it embeds"},
			{&endless{}, "the *dist_test.endless is stored within itself"},
		} {
			wantErrorText(dist.Save(pe.World(), path, ofPointers{new([]int)}, dist.Same(new(math.NaN())), test.part), "part 3: "+test.cause)
		}
		wantErrorText(dist.Save(pe.World(), path, dist.Share([]int{}, pe.Rank())), "parts differ")
		if team := must.Get(pe.World().SplitStrided(1, 1, 2)); team != nil {
			wantErrorText(dist.Save(team, path, dist.Global([]int{1}, reach, reach)), "the team must be the world")
			wantErrorText(dist.Save(team, path, dist.Same(new(pe.Rank()))), "differ between PE 1 and PE 2")
		}
	})
	wantUnchanged()
}

func FuzzLoadOfParts(f *testing.F) {
	f.Add(must.Get(os.ReadFile(eachKind)), true)
	f.Add(must.Get(os.ReadFile(eachKind)), false)
	path := filepath.Join(f.TempDir(), "saved")
	f.Fuzz(func(t *testing.T, contents []byte, asSlices bool) {
		contents = slices.Clone(contents)
		reseal(contents)
		check("WriteFile", os.WriteFile(path, contents, 0o600), nil)
		layout{Size: 2}.run(t, func(pe *shmem.PE) {
			var steps []int
			var model []paddedPair
			matrix := make([]int, 3)
			parts := []any{dist.Same(new(int)), dist.Same(&model), dist.Share(matrix, 2, 3)}
			if asSlices {
				parts[0], parts[1] = &steps, &model
			}
			if dist.Load(pe.World(), path, parts...) != nil {
				check("parts", []int{len(steps), len(model), matrix[1]}, []int{0, 0, 0})
			}
		})
	})
}

type (
	embedding struct {
		solver
		_ int
	}
	embeddingPointer[T any] struct {
		*solver
		_ T
	}
	overriding[T any] struct {
		*solver
		step T
	}
)

func (o *overriding[T]) Stored() []any { return []any{dist.Same(&o.step)} }

func TestAPartMayEmbedAnother(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	layout{Size: 3}.run(t, func(pe *shmem.PE) {
		var loaded overriding[int]
		check("Save", dist.Save(pe.World(), path, &overriding[int]{step: 7}), nil)
		check("Load", dist.Load(pe.World(), path, &loaded), nil)
		check("step", loaded.step, 7)
	})
}
