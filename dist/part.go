package dist

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/farside/farside/internal/base/goruntime/callers"
)

// A Part is something that tells [Save] and [Load] what it is made of. A type of your own needs one method:
//
//	func (p *Particles) Stored() []any { return []any{&p.Places, &p.Speeds, dist.Same(&p.Time)} }
//	func (m *Matrix) Stored() []any    { return []any{dist.Share(m.myRows, m.rows, m.columns)} }
//
// [Same], [Share], [Global] and [AfterLoad] return parts too.
type Part interface {
	// Stored returns further arguments of Save or Load, which take the part's place. A file does not show how they were grouped.
	// It may be called more than once, and must neither change the part nor make a collective call.
	Stored() []any
}

// A basicPart is a Part that is made of no others.
type basicPart struct {
	target    any // a pointer to where it loads, if it has one
	pieceFor  func(fileCall) (piece, error)
	afterLoad func() // set instead of the others
}

func (p basicPart) Stored() []any { return []any{p} }

// AfterLoad returns a part that stores nothing, but has [Load] call f once all parts are in place on all members. If Load fails, it does not call f.
//
// A [Part] uses it to rebuild what follows from its data, such as an index or ghost cells. The calls come in the order of the parts, and may be collective.
func AfterLoad(f func()) Part {
	if f == nil {
		return basicPart{pieceFor: func(fileCall) (piece, error) { return nil, errors.New("the function of AfterLoad is nil") }}
	}
	return basicPart{afterLoad: f}
}

// deepestPart ends the descent into a part that holds itself.
const deepestPart = 100

// add adds the pieces of some arguments to the call.
func (c *fileCall) add(arguments []any, depth int) error {
	for _, argument := range arguments {
		if err := c.addOne(argument, depth); err != nil {
			return err
		}
	}
	return nil
}

func (c *fileCall) addOne(argument any, depth int) error {
	if v := reflect.ValueOf(argument); v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("the %T is nil", argument)
	}
	var p piece
	var err error
	switch part := argument.(type) {
	case basicPart:
		if part.afterLoad != nil {
			c.afterLoad = append(c.afterLoad, part.afterLoad)
			return nil
		}
		p, err = part.pieceFor(*c)
	case Part:
		if depth == deepestPart {
			return fmt.Errorf("the %T is stored within itself", part)
		}
		if onlyInherits(reflect.TypeOf(part)) {
			return fmt.Errorf("%T would store only the part that it embeds; give it a method Stored of its own, which lists the fields to keep", part)
		}
		stored := part.Stored()
		if pointsIntoCopy(part, stored) {
			return fmt.Errorf("the method Stored of %T points into a copy, which Load would fill in vain; give it a pointer receiver", part)
		}
		return c.add(stored, depth+1)
	default:
		p, err = c.pieceOf(argument)
	}
	if err == nil {
		c.pieces = append(c.pieces, p)
	}
	return err
}

// onlyInherits reports whether a struct of several fields has its method from an embedded one. The compiler then writes the method.
func onlyInherits(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	isOwn := func(receiver reflect.Type) bool {
		method, exists := receiver.MethodByName("Stored")
		return exists && !callers.IsGenerated(method.Func.Pointer())
	}
	if t.Kind() != reflect.Struct || isOwn(t) || isOwn(reflect.PointerTo(t)) {
		return false
	}
	return t.NumField() > 1 || onlyInherits(t.Field(0).Type)
}

// pointsIntoCopy reports whether a part's method has a value receiver, and gives other addresses in each call. With AfterLoad, that may be meant.
func pointsIntoCopy(part Part, stored []any) bool {
	isHook := func(argument any) bool {
		p, _ := argument.(basicPart)
		return p.afterLoad != nil
	}
	if !reflect.Indirect(reflect.ValueOf(part)).Type().Implements(reflect.TypeFor[Part]()) || slices.ContainsFunc(stored, isHook) {
		return false
	}
	return !slices.EqualFunc(stored, part.Stored(), func(a, b any) bool { return targetOf(a) == targetOf(b) })
}

// targetOf returns the pointer through which an argument loads, or nil.
func targetOf(argument any) any {
	if p, isBasic := argument.(basicPart); isBasic {
		return p.target
	}
	if reflect.ValueOf(argument).Kind() == reflect.Pointer {
		return argument
	}
	return nil
}
