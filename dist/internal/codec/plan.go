// Package codec turns values into bytes and back, by a plan that reflection makes once for each type.
//
// An encoded value is its fields in order, without padding. A number or a bool is as in memory, which is
// little-endian. A string is its length as a uvarint, and its bytes. A slice is a uvarint
// that is zero for nil and else its length plus one, and its elements. Those are as in memory if they are plain,
// and else each is encoded. For a time.Time, see appendTime.
package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Plan says where the parts of a type lie.
type Plan struct {
	// Name is the type's name in Go. Shape is its declaration, with no names but those of fields.
	Name, Shape string
	// A type that has none of these, at any depth, is plain, and may be copied as it is in memory. An empty array has none.
	HasStrings, HasSlices, HasTimes bool
	// Fixed is the encoded size of the numbers and bools.
	Fixed int
	// Refusal says why the type cannot travel, and KeyRefusal why it cannot be a key. They are nil if it can.
	Refusal, KeyRefusal error

	parts     []part
	floats    []floatRun     // of a key
	enclosing []reflect.Type // the types whose elements are being visited, to catch one that holds itself
}

type kind uint8

const (
	run kind = iota // of bytes
	text
	slice // of plain elements
	list  // a slice of any others
	instant
)

type part struct {
	kind   kind
	offset uintptr
	size   int // of a run, or of a slice's element
	list   *listPlan
}

// IsPlain reports whether the type has no strings, slices or times.
func (p *Plan) IsPlain() bool { return !p.HasStrings && !p.HasSlices && !p.HasTimes }

// String is what PEs compare of a type, as two types can have one name.
func (p *Plan) String() string {
	if p.Name == p.Shape {
		return p.Name
	}
	return fmt.Sprintf("%s (%s)", p.Name, p.Shape)
}

var plans sync.Map // from reflect.Type to *Plan

// For returns the plan of T.
func For[T any]() *Plan { return Of(reflect.TypeFor[T]()) }

// Of returns the plan of a type.
func Of(t reflect.Type) *Plan {
	known, ok := plans.Load(t)
	if !ok {
		p := &Plan{Name: t.String()}
		p.Shape = p.visit(t, p.Name, 0)
		if p.KeyRefusal == nil {
			p.floats = floatsOf(t)
		}
		known, _ = plans.LoadOrStore(t, p)
	}
	return known.(*Plan)
}

// visit adds the parts of a field that lies at an offset, and returns its shape.
func (p *Plan) visit(t reflect.Type, path string, offset uintptr) string {
	switch kind := t.Kind(); {
	case kind == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		p.refuseAsKey(path, "a time.Time, which == tells from the same instant in another zone; use its UnixNano")
		p.HasTimes = true
		p.add(part{kind: instant, offset: offset})
		return "time.Time"
	case kind == reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			if field.Name != "_" { // as == ignores it
				fields = append(fields, field.Name+" "+p.visit(field.Type, path+"."+field.Name, offset+field.Offset))
			} else if holdsPointer(field.Type) {
				p.refuse(path+"._", "a blank field that holds a pointer")
			}
		}
		return "struct { " + strings.Join(fields, "; ") + " }"
	case kind == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), p.visitArray(t, path, offset))
	case kind == reflect.String:
		p.HasStrings = true
		p.add(part{kind: text, offset: offset, size: 1})
	case kind == reflect.Slice:
		return p.visitSlice(t, path, offset)
	case kind > reflect.Complex128:
		p.refuse(path, describe(kind))
	default:
		p.add(runAt(offset, t.Size()))
	}
	return t.Kind().String()
}

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.Interface:
		return "an interface"
	case reflect.Pointer, reflect.UnsafePointer:
		return "a pointer"
	}
	return "a " + kind.String()
}

func runAt(offset, size uintptr) part { return part{kind: run, offset: offset, size: int(size)} }

// visitSlice refuses a type that holds itself, as its value may do so too, and then has no end.
func (p *Plan) visitSlice(t reflect.Type, path string, offset uintptr) (shape string) {
	p.refuseAsKey(path, "a slice")
	if slices.Contains(p.enclosing, t) {
		p.refuse(path, fmt.Sprintf("a %v inside a %[1]v; keep the elements in one slice, and link them by index", t))
		return t.String()
	}
	element := p.visitElement(t, path)
	next := part{kind: slice, offset: offset, size: int(t.Elem().Size())}
	if !element.IsPlain() {
		next.kind, next.list = list, newListPlan(t, element)
		p.HasStrings, p.HasTimes = p.HasStrings || element.HasStrings, p.HasTimes || element.HasTimes
	}
	p.HasSlices = true
	p.add(next)
	return "[]" + element.Shape
}

// visitElement checks the element of a slice or an empty array, which adds nothing to the plan's parts.
func (p *Plan) visitElement(t reflect.Type, path string) *Plan {
	inner := &Plan{Name: p.Name, Refusal: p.Refusal, KeyRefusal: p.KeyRefusal, enclosing: append(slices.Clip(p.enclosing), t)}
	inner.Shape = inner.visit(t.Elem(), path+"[i]", 0)
	p.Refusal, p.KeyRefusal = inner.Refusal, inner.KeyRefusal
	return inner
}

// visitArray looks at one element, and repeats its parts.
func (p *Plan) visitArray(t reflect.Type, path string, offset uintptr) (shape string) {
	if t.Len() == 0 {
		return p.visitElement(t, path).Shape
	}
	before, fixed, step := p.parts, p.Fixed, t.Elem().Size()
	p.parts = nil
	shape = p.visit(t.Elem(), path+"[i]", 0)
	element := p.parts
	p.parts, p.Fixed = before, fixed
	if len(element) == 1 && element[0] == runAt(0, step) {
		p.add(runAt(offset, t.Size()))
		return shape
	}
	for i := 0; i < t.Len() && len(element) > 0; i++ {
		for _, e := range element {
			e.offset += offset + uintptr(i)*step
			p.add(e)
		}
	}
	return shape
}

func (p *Plan) add(next part) {
	if next.kind == run {
		p.Fixed += next.size
		if last := len(p.parts) - 1; last >= 0 && p.parts[last].kind == run && p.parts[last].offset+uintptr(p.parts[last].size) == next.offset {
			p.parts[last].size += next.size
			return
		}
	}
	p.parts = append(p.parts, next)
}

// holdsPointer does not look into slices, so it ends on a type that refers to itself.
func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && holdsPointer(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsPointer(field.Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

func (p *Plan) refuse(path, what string) {
	if p.Refusal == nil {
		p.Refusal = fmt.Errorf("type %s cannot travel between PEs: %s is %s", p.Name, path, what)
	}
	p.refuseAsKey(path, what)
}

func (p *Plan) refuseAsKey(path, what string) {
	if p.KeyRefusal == nil {
		p.KeyRefusal = fmt.Errorf("type %s cannot be a key: %s is %s", p.Name, path, what)
	}
}
