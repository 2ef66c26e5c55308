package upc

import "github.com/farside/farside/internal/core/distcore"

// forDist lets dist.Save and dist.Load, which take arrays of any type, find an array's untyped.
type forDist = distcore.ArrayMark

// untyped implements distcore.Array.
type untyped[T any] struct{ *Array[T] }

func (u untyped[T]) Local() any           { return u.Array.Local() }
func (u untyped[T]) Get(i int, slice any) { u.Array.Get(i, slice.([]T)) }
func (u untyped[T]) Put(i int, slice any) { u.Array.Put(i, slice.([]T)) }
