package shmem

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/farside/farside/internal/job"
)

// Integer is the set of types that every atomic operation takes, and that waits compare.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~uintptr
}

// Word is the set of types that can be loaded, stored and swapped atomically.
type Word interface {
	Integer | ~float32 | ~float64
}

// Number is the set of types that reductions take.
type Number interface {
	Word | ~int8 | ~int16 | ~uint8 | ~uint16 | ~complex64 | ~complex128
}

var pointerChecks sync.Map // from reflect.Type to error

// checkPlain returns an error if a T holds a pointer, which would mean nothing on another PE.
func checkPlain[T any]() error {
	t := reflect.TypeFor[T]()
	if kind := t.Kind(); kind >= reflect.Bool && kind <= reflect.Complex128 {
		return nil
	}
	result, known := pointerChecks.Load(t)
	if !known {
		if where := findPointer(t, t.String()); where != "" {
			result = fmt.Errorf("type %v cannot be shared between PEs: %s", t, where)
		}
		pointerChecks.Store(t, result)
	}
	err, _ := result.(error)
	return err
}

func findPointer(t reflect.Type, path string) string {
	switch kind := t.Kind(); {
	case kind == reflect.Array:
		return findPointer(t.Elem(), path+"[i]")
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if where := findPointer(field.Type, path+"."+field.Name); where != "" {
				return where
			}
		}
	case kind > reflect.Complex128:
		return fmt.Sprintf("%s holds a pointer (%v)", path, kind)
	}
	return ""
}

// faultOfUnknownPE describes misuse of a zero value, which leads to no PE.
func faultOfUnknownPE(call, cause string) error {
	return job.Faultf(job.RankOfProcess(), call, "%s", cause)
}
