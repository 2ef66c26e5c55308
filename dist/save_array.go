package dist

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"strings"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/core/distcore"
)

// Share returns a part for an array that the program has cut up itself, such as a vector, or a matrix by rows. The shape is that
// of the whole array, which is in row-major order. The members' slices follow each other in the order of ranks, and may have any lengths.
//
// [Load] fills mine in place, so the program keeps its own split at any job size. It refuses a file with another shape.
// Share also loads what was saved as a plain slice, if that had as many elements in all.
func Share[T any](mine []T, shape ...int) Part {
	part := basicPart{pieceFor: func(c fileCall) (piece, error) {
		a, err := newArray(reflect.TypeFor[[]T](), shape)
		return sharePiece{a, c.Call, reflect.ValueOf(mine)}, err
	}}
	if len(mine) > 0 {
		part.target = &mine[0]
	}
	return part
}

// Global returns a part for an array that is spread over the world in any way, and of which each PE can reach every element.
// Get fills its slice, and put stores its slice, from an index on. That counts through the whole array in row-major order.
// Both must be one-sided, and must not keep the slice. The array is stored as by [Share].
//
// Each PE moves its [Block] of the elements, about a MiB at a time. [Load] calls put only once the whole file has proved sound, and ends with a barrier.
func Global[T any](shape []int, get, put func(index int, elements []T)) Part {
	return basicPart{pieceFor: func(c fileCall) (piece, error) {
		if !c.IsOnWorld() {
			return nil, errors.New("the array spans all PEs, so the team must be the world")
		}
		a, err := newArray(reflect.TypeFor[[]T](), shape)
		p := globalPiece{array: a, start: c.ShareStart(a.length, c.Rank()), end: c.ShareStart(a.length, c.Rank()+1)}
		p.get = func(i int, slice any) { get(i, slice.([]T)) }
		p.put = func(i int, slice any) { put(i, slice.([]T)) }
		return p, cmp.Or(err, refuseNil(get == nil, "get"), refuseNil(put == nil, "put"))
	}}
}

// An array is stored in the order of its indices, however it is spread.
type array struct {
	slice  reflect.Type
	shape  string // as in "4x5"
	length int
}

func newArray(slice reflect.Type, shape []int) (array, error) {
	a := array{slice, strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "x"), 1}
	if len(shape) == 0 {
		return a, errors.New("the array has no shape; give at least its whole length")
	}
	for _, n := range shape {
		if n < 0 || n > 0 && a.length > math.MaxInt/n {
			return a, fmt.Errorf("no array has the shape %v", shape)
		}
		a.length *= n
	}
	return a, codec.Of(slice.Elem()).Refusal
}

func (a array) storedAs() (string, *archive.Layout) {
	return fmt.Sprintf("array of %s %s", a.shape, codec.Of(a.slice.Elem()).Shape), archive.LayoutOf(a.slice.Elem(), true)
}

func (a array) read(from source, start, end int) (reflect.Value, error) {
	switch {
	case from.total == a.length:
		return from.read(a.slice, start, end)
	case from.otherRecord != nil:
		return reflect.Value{}, from.refuse(fmt.Errorf("it has %d elements in the file, but %d here", from.total, a.length))
	}
	return reflect.Value{}, archive.Damaged("an array of length %d has %d elements", a.length, from.total)
}

// A sharePiece is an array of which each member holds one run.
type sharePiece struct {
	array
	call distcore.Call
	mine reflect.Value
}

func (p sharePiece) otherForms() map[string]reflect.Type {
	return map[string]reflect.Type{sliceText(p.slice.Elem()): p.slice.Elem()}
}

// locate returns where the caller's run starts. It is collective.
func (p sharePiece) locate() (start int, err error) {
	total := 0
	for member, n := range distcore.Gather(p.call, p.mine.Len()) {
		if member == p.call.Rank() {
			start = total
		}
		total += n
	}
	if total != p.length {
		return 0, fmt.Errorf("the members hold %d elements in all, but the array has %s", total, p.shape)
	}
	return start, nil
}

func (p sharePiece) verify() error {
	_, err := p.locate()
	return err
}

func (p sharePiece) records() (int, iter.Seq[reflect.Value]) { return recordsIn(p.mine) }

func (p sharePiece) stage(from source) (commit func(), err error) {
	start, err := p.locate()
	if err != nil {
		return nil, from.refuse(err)
	}
	loaded, err := p.read(from, start, start+p.mine.Len())
	return func() { reflect.Copy(p.mine, loaded) }, err
}

// A globalPiece is an array that any member can reach. Each moves one range of its indices.
type globalPiece struct {
	array
	get, put   func(i int, slice any)
	start, end int
}

func (c fileCall) sharedArrayPiece(a distcore.Array) globalPiece {
	n := a.Len()
	rank, each := c.Rank(), (n-1)/c.Size()+1 // as upc.Blocked deals them
	return globalPiece{array{reflect.TypeOf(a.Local()), fmt.Sprint(n), n}, a.Get, a.Put, min(rank*each, n), min((rank+1)*each, n)}
}

func (p globalPiece) records() (int, iter.Seq[reflect.Value]) {
	return p.end - p.start, func(yield func(reflect.Value) bool) {
		most := min(perChunk(p.slice.Elem()), p.end-p.start)
		for i, buffer := p.start, reflect.MakeSlice(p.slice, most, most); i < p.end; i += most {
			run := buffer.Slice(0, min(most, p.end-i))
			p.get(i, run.Interface())
			if !yield(run) {
				return
			}
		}
	}
}

func (p globalPiece) stage(from source) (commit func(), err error) {
	mine, err := p.read(from, p.start, p.end)
	return func() {
		for i, most := 0, perChunk(p.slice.Elem()); i < mine.Len(); i += most {
			p.put(p.start+i, mine.Slice(i, min(i+most, mine.Len())).Interface())
		}
	}, err
}
