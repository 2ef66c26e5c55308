// Package codec turns values into bytes and back, by a plan that reflection makes once for each type.
//
// An encoded value is its fields in order, without padding. A number or a bool is as in memory, which is
// little-endian. A string is its length as a uvarint, and its bytes. A slice is a uvarint
// that is zero for nil and else its length plus one, and its elements as in memory.
package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Plan says where the parts of a type lie.
type Plan struct {
	// Name is the type's name in Go. Shape is its declaration, with no names but those of fields.
	Name, Shape string
	// A type that has neither strings nor slices is plain, and may be copied as it is in memory. An empty array has none.
	HasStrings, HasSlices bool
	// Fixed is the encoded size of the numbers and bools.
	Fixed int
	// Refusal says why the type cannot travel, and KeyRefusal why it cannot be a key. They are nil if it can.
	Refusal, KeyRefusal error

	parts     []part
	enclosing []reflect.Type // the types whose elements are being visited, to catch one that holds itself
}

type kind uint8

const (
	run kind = iota // of bytes
	text
	slice
)

type part struct {
	kind   kind
	offset uintptr
	size   int // of a run, or of a slice's element
}

// IsPlain reports whether the type has no strings and no slices.
func (p *Plan) IsPlain() bool { return !p.HasStrings && !p.HasSlices }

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
		known, _ = plans.LoadOrStore(t, p)
	}
	return known.(*Plan)
}

// visit adds the parts of a field that lies at an offset, and returns its shape.
func (p *Plan) visit(t reflect.Type, path string, offset uintptr) string {
	switch kind := t.Kind(); {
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
		p.HasStrings, p.parts = true, append(p.parts, part{text, offset, 1})
	case kind == reflect.Slice:
		p.refuseAsKey(path, "a slice")
		if holdsPointer(t.Elem()) || slices.Contains(p.enclosing, t) {
			p.refuse(path, fmt.Sprintf("a slice whose elements hold pointers (%v)", t.Elem()))
			return t.String()
		}
		p.HasSlices, p.parts = true, append(p.parts, part{slice, offset, int(t.Elem().Size())})
		return "[]" + p.shapeOfElement(t, path)
	case kind > reflect.Complex128:
		p.refuse(path, describe(kind))
	default:
		if kind >= reflect.Float32 {
			p.refuseAsKey(path, "a floating-point number")
		}
		p.add(part{run, offset, int(t.Size())})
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

// shapeOfElement checks the element of a slice or an empty array, which adds nothing to the plan's parts.
func (p *Plan) shapeOfElement(t reflect.Type, path string) string {
	inner := Plan{Name: p.Name, Refusal: p.Refusal, KeyRefusal: p.KeyRefusal, enclosing: append(slices.Clip(p.enclosing), t)}
	shape := inner.visit(t.Elem(), path+"[i]", 0)
	p.Refusal, p.KeyRefusal = inner.Refusal, inner.KeyRefusal
	return shape
}

// visitArray looks at one element, and repeats its parts.
func (p *Plan) visitArray(t reflect.Type, path string, offset uintptr) (shape string) {
	if t.Len() == 0 {
		return p.shapeOfElement(t, path)
	}
	before, fixed, step := p.parts, p.Fixed, t.Elem().Size()
	p.parts = nil
	shape = p.visit(t.Elem(), path+"[i]", 0)
	element := p.parts
	p.parts, p.Fixed = before, fixed
	if len(element) == 1 && element[0] == (part{run, 0, int(step)}) {
		p.add(part{run, offset, int(t.Size())})
		return shape
	}
	for i := 0; i < t.Len() && len(element) > 0; i++ {
		for _, e := range element {
			p.add(part{e.kind, offset + uintptr(i)*step + e.offset, e.size})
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
