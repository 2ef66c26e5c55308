package dist

import (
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

// A piece is what becomes one part of a file.
type piece interface {
	// storedAs returns the piece's type as a file names it, and the layout of its records.
	storedAs() (string, *archive.Layout)
	// records returns how many records this member writes, and those in slices that last until the next.
	records() (int, iter.Seq[reflect.Value])
	// stage reads this member's share, and returns what puts it in place. All members call it.
	stage(from source) (commit func(), err error)
}

// A verifier is a piece that can be saved only if the members' shares fit together.
type verifier interface {
	// verify is collective, and fails on all members or on none.
	verify() error
}

// A converter is a piece that also loads from parts of other types.
type converter interface {
	// otherForms returns those types as a file names them, each with that of its records.
	otherForms() map[string]reflect.Type
}

// An anyMap is a *Map of any types.
type anyMap interface {
	is(argument any) bool
	asPiece(call string) piece
}

// A fileCall is a call of Save or Load.
type fileCall struct {
	distcore.Call
	path      string
	pieces    []piece
	afterLoad []func()
}

// beginFileCall completes all messages and writes, if the team is the world. It then checks the arguments.
func beginFileCall(t *shmem.Team, name, path string, arguments []any) (fileCall, error) {
	c := fileCall{Call: callOn(t, name), path: path}
	if err := c.Agree("paths", path); err != nil {
		return c, err
	}
	if c.IsOnWorld() {
		waitIfStarted(c.Call)
		c.Barrier()
	}
	refusal := c.add(arguments, 0)
	if err := c.FirstError(inPart(len(c.pieces), refusal)); err != nil {
		return c, err
	}
	var types []string
	for _, p := range c.pieces {
		text, _ := p.storedAs()
		types = append(types, text)
	}
	if err := c.Agree("parts", "("+strings.Join(types, ", ")+")"); err != nil {
		return c, err
	}
	for _, p := range c.pieces {
		if m, isMap := p.(interface{ box() *engine.Box }); isMap {
			m.box().Wait(name) // which checks that it is the same map on all
		}
	}
	return c, nil
}

// inPart makes an error, which may be nil, name the piece with index i.
func inPart(i int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("part %d: %w", i+1, err)
}

// pieceOf is for an argument that is neither a Part nor a nil pointer.
func (c fileCall) pieceOf(argument any) (piece, error) {
	v := reflect.ValueOf(argument)
	m, isMap := argument.(anyMap)
	isMap = isMap && m.is(argument) // a struct that embeds a map has its methods too
	isPointer := v.Kind() == reflect.Pointer
	isSlice := isPointer && v.Type().Elem().Kind() == reflect.Slice
	array, isArray := distcore.ArrayIn(argument)
	switch {
	case !isPointer || !isSlice && !isMap && !isArray:
		return nil, fmt.Errorf("%T is not a pointer to a slice, a *upc.Array, a *dist.Map or a dist.Part, such as dist.Same returns", argument)
	case isSlice:
		return slicePiece{v.Elem()}, codec.Of(v.Type().Elem().Elem()).Refusal
	case !c.IsOnWorld():
		return nil, fmt.Errorf("a %T spans all PEs, so the team must be the world", argument)
	case isMap:
		return m.asPiece(c.Name), nil
	case array == nil:
		return nil, fmt.Errorf("the %T is a zero value, not one from upc.Alloc", argument)
	}
	return c.sharedArrayPiece(array), nil
}

// settle returns an error that names the file on every member, if one passes any.
func (c fileCall) settle(err error) error { return sharedfile.Settle(c.Call, c.path, err) }

// perChunk returns how many values of a type take about a chunk of memory.
func perChunk(t reflect.Type) int { return max(archive.ChunkSize/max(int(t.Size()), 1), 1) }
