package dist

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/dist/internal/sharedfile"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// A part is an argument of Save or Load.
type part interface {
	// storedAs returns the part's type as a file names it, and the layout of its records.
	storedAs() (string, *archive.Layout)
	// records returns how many records this member writes, and those in slices that last until the next.
	records() (int, iter.Seq[reflect.Value])
	// stage reads this member's share, and returns what puts it in place. All members call it.
	stage(from source) (commit func(), err error)
}

// An anyMap is a *Map of any types.
type anyMap interface {
	is(argument any) bool
	box() *engine.Box
	asPart(call string) (part, error)
}

// A fileCall is a call of Save or Load.
type fileCall struct {
	distcore.Call
	path  string
	parts []part
}

// beginFileCall checks the arguments. On the world, it then completes all messages and writes.
func beginFileCall(t *shmem.Team, name, path string, arguments []any) (fileCall, error) {
	c := fileCall{Call: callOn(t, name), path: path}
	var types []string
	var refusal error
	for i, argument := range arguments {
		p, err := c.partOf(argument)
		if err != nil {
			refusal = fmt.Errorf("part %d: %w", i+1, err)
			break
		}
		text, _ := p.storedAs()
		c.parts, types = append(c.parts, p), append(types, text)
	}
	if err := c.FirstError(refusal); err != nil {
		return c, err
	}
	if err := cmp.Or(c.Agree("paths", path), c.Agree("parts", "("+strings.Join(types, ", ")+")")); err != nil {
		return c, err
	}
	if c.IsOnWorld() {
		waitIfStarted(c.Call)
		for _, argument := range arguments {
			if m, isMap := argument.(anyMap); isMap {
				m.box().Wait(name) // which checks that it is the same map on all
			}
		}
		c.Barrier()
	}
	return c, nil
}

func (c fileCall) partOf(argument any) (part, error) {
	v := reflect.ValueOf(argument)
	m, isMap := argument.(anyMap)
	isMap = isMap && m.is(argument) // a struct that embeds a map has its methods too
	isPointer := v.Kind() == reflect.Pointer
	if isPointer && v.IsNil() {
		return nil, fmt.Errorf("the %T is nil", argument)
	}
	isSlice := isPointer && v.Type().Elem().Kind() == reflect.Slice
	array, isArray := distcore.ArrayIn(argument)
	switch {
	case !isPointer || !isSlice && !isMap && !isArray:
		return nil, fmt.Errorf("%T is not a pointer to a slice, a *upc.Array or a *dist.Map", argument)
	case isSlice:
		return slicePart{v.Elem()}, refuseToStore(codec.Of(v.Type().Elem().Elem()))
	case !c.IsOnWorld():
		return nil, fmt.Errorf("a %T spans all PEs, so the team must be the world", argument)
	case isMap:
		return m.asPart(c.Name)
	case array == nil:
		return nil, fmt.Errorf("the %T is a zero value, not one from upc.Alloc", argument)
	}
	return c.arrayPartOf(array), nil
}

// refuseToStore returns an error unless a file can hold the type.
func refuseToStore(p *codec.Plan) error {
	if p.Refusal == nil && (p.HasTimes || p.HasLists) {
		return fmt.Errorf("type %s cannot be saved: it holds a time.Time, or a slice whose elements hold strings or slices", p.Name)
	}
	return p.Refusal
}

// settle returns an error that names the file on every member, if one passes any.
func (c fileCall) settle(err error) error { return sharedfile.Settle(c.Call, c.path, err) }

type slicePart struct{ slice reflect.Value }

func (p slicePart) storedAs() (string, *archive.Layout) {
	element := p.slice.Type().Elem()
	return "slice of " + codec.Of(element).Shape, archive.LayoutOf(element, true)
}

func (p slicePart) records() (int, iter.Seq[reflect.Value]) {
	return p.slice.Len(), func(yield func(reflect.Value) bool) { yield(p.slice) }
}

func (p slicePart) stage(from source) (commit func(), err error) {
	start, end := from.ShareStart(from.total, from.Rank()), from.ShareStart(from.total, from.Rank()+1)
	if from.isSameSize {
		start, end = from.Records(from.Rank()), from.Records(from.Rank()+1)
	}
	mine, err := from.read(p.slice.Type(), start, end)
	return func() { p.slice.Set(mine) }, err
}

// An arrayPart is stored in the order of its indices, whatever its block size. Each member moves one range of them.
type arrayPart struct {
	array              distcore.Array
	slice              reflect.Type
	length, start, end int
}

func (c fileCall) arrayPartOf(a distcore.Array) arrayPart {
	rank, each := c.Rank(), (a.Len()-1)/c.Size()+1 // as upc.Blocked deals them
	return arrayPart{a, reflect.TypeOf(a.Local()), a.Len(), min(rank*each, a.Len()), min((rank+1)*each, a.Len())}
}

func (p arrayPart) storedAs() (string, *archive.Layout) {
	return fmt.Sprintf("array of %d %s", p.length, codec.Of(p.slice.Elem()).Shape), archive.LayoutOf(p.slice.Elem(), true)
}

// perChunk returns how many values of a type take about a chunk of memory.
func perChunk(t reflect.Type) int { return max(archive.ChunkSize/max(int(t.Size()), 1), 1) }

func (p arrayPart) records() (int, iter.Seq[reflect.Value]) {
	return p.end - p.start, func(yield func(reflect.Value) bool) {
		most := min(perChunk(p.slice.Elem()), p.end-p.start)
		for i, buffer := p.start, reflect.MakeSlice(p.slice, most, most); i < p.end; i += most {
			piece := buffer.Slice(0, min(most, p.end-i))
			p.array.Get(i, piece.Interface())
			if !yield(piece) {
				return
			}
		}
	}
}

func (p arrayPart) stage(from source) (commit func(), err error) {
	if from.total != p.length {
		return nil, archive.Damaged("an array of length %d has %d elements", p.length, from.total)
	}
	mine, err := from.read(p.slice, p.start, p.end)
	return func() {
		for i, most := 0, perChunk(p.slice.Elem()); i < mine.Len(); i += most {
			p.array.Put(p.start+i, mine.Slice(i, min(i+most, mine.Len())).Interface())
		}
	}, err
}
