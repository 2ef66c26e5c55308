package shmem

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"sync"

	"github.com/farside/farside/internal/base/folds"
	"github.com/farside/farside/internal/core/coll"
)

// An elementType is what PEs compare of a type, before they share values of it.
type elementType struct {
	coll.Element
	of      reflect.Type
	refusal error // set if the type holds a pointer, which would mean nothing on another PE
}

var kernelTypes = [...]folds.Type{
	reflect.Int8: folds.Int8, reflect.Int16: folds.Int16, reflect.Int32: folds.Int32,
	reflect.Int64: folds.Int64, reflect.Int: folds.Int64,
	reflect.Uint8: folds.Uint8, reflect.Uint16: folds.Uint16, reflect.Uint32: folds.Uint32,
	reflect.Uint64: folds.Uint64, reflect.Uint: folds.Uint64, reflect.Uintptr: folds.Uint64,
	reflect.Float32: folds.Float32, reflect.Float64: folds.Float64,
	reflect.Complex64: folds.Complex64, reflect.Complex128: folds.Complex128,
}

// Go's own numbers are found by their kind, which is quicker than a map.
var numberTypes = func() (byKind [reflect.Complex128 + 1]elementType) {
	for _, zero := range []any{
		0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0), uintptr(0),
		float32(0), float64(0), complex64(0), complex128(0),
	} {
		byKind[reflect.TypeOf(zero).Kind()] = describeType(reflect.TypeOf(zero))
	}
	return byKind
}()

var otherTypes sync.Map // from reflect.Type to *elementType

func typeOf[T any]() *elementType {
	t := reflect.TypeFor[T]()
	if kind := t.Kind(); int(kind) < len(numberTypes) && numberTypes[kind].of == t {
		return &numberTypes[kind]
	}
	e, known := otherTypes.Load(t)
	if !known {
		e, _ = otherTypes.LoadOrStore(t, new(describeType(t)))
	}
	return e.(*elementType)
}

// checkPlain returns an error if a T holds a pointer.
func checkPlain[T any]() error {
	if kind := reflect.TypeFor[T]().Kind(); kind >= reflect.Bool && kind <= reflect.Complex128 {
		return nil
	}
	return typeOf[T]().refusal
}

// describeType hashes a type's declaration too, as two types can have one name.
func describeType(t reflect.Type) elementType {
	e := elementType{Element: coll.Element{Width: int(t.Size()), Name: t.String()}, of: t}
	if int(t.Kind()) < len(kernelTypes) {
		e.Basic = kernelTypes[t.Kind()]
	}
	var declaration []byte
	var visit func(part reflect.Type, path string)
	visit = func(part reflect.Type, path string) {
		declaration = fmt.Appendln(declaration, path, part.Kind(), part.Size())
		switch kind := part.Kind(); {
		case kind == reflect.Array:
			visit(part.Elem(), path+"[i]")
		case kind == reflect.Struct:
			for field := range part.Fields() {
				visit(field.Type, path+"."+field.Name)
			}
		case kind > reflect.Complex128 && e.refusal == nil:
			e.refusal = fmt.Errorf("type %v cannot be shared between PEs: %s holds a pointer (%v)", t, path, kind)
		}
	}
	visit(t, e.Name)
	e.Hash = crc32.ChecksumIEEE(declaration)
	return e
}
