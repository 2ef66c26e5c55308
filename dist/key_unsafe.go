package dist

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/distcore"
	"github.com/farside/farside/shmem"
)

// keys turns keys into the bytes that stand for them. Those are a string's own, and else the key's encoding.
type keys[K comparable] struct {
	codec.Decoder
	pe             *distcore.PE
	isText, isWord bool
	scratch        []byte
}

func keysOf[K comparable](pe *distcore.PE) keys[K] {
	plan, kind := codec.For[K](), reflect.TypeFor[K]().Kind()
	isWord := plan.IsPlain() && !plan.HasFloats() && plan.Fixed == mem.SizeOf[K]() && plan.Fixed <= 8
	return keys[K]{Decoder: codec.Decoder{Plan: plan}, pe: pe, isText: kind == reflect.String, isWord: isWord}
}

// size returns the number of each key's bytes, if that is fixed.
func (k *keys[K]) size() int {
	if k.IsPlain() {
		return k.Fixed
	}
	return table.AnySize
}

// textOf is for a K that is a string.
func textOf[K comparable](key *K) string { return *(*string)(unsafe.Pointer(key)) }

// wordOf is for a K of at most 8 bytes, with no padding.
func wordOf[K comparable](key K) table.Key {
	var word uint64
	switch p := unsafe.Pointer(&key); unsafe.Sizeof(key) {
	case 8:
		word = binary.LittleEndian.Uint64((*[8]byte)(p)[:])
	case 4:
		word = uint64(binary.LittleEndian.Uint32((*[4]byte)(p)[:]))
	default:
		copy(mem.BytesOf(&word), unsafe.Slice((*byte)(p), unsafe.Sizeof(key)))
	}
	return table.Word(word, int(unsafe.Sizeof(key)))
}

// bytes is valid until its next call.
func (k *keys[K]) bytes(call string, key *K) string {
	if k.isText {
		return textOf(key)
	}
	if k.HasFloats() {
		k.scratch = appendKey(k.pe, call, k.Plan, k.scratch[:0], key)
	} else {
		k.scratch = codec.Append(k.Plan, k.scratch[:0], key) // with one call less
	}
	return mem.String(k.scratch)
}

// check panics if a key holds a NaN.
func (k *keys[K]) check(call string, key *K) {
	if k.HasFloats() {
		k.bytes(call, key)
	}
}

// owner is Owner.
func (k *keys[K]) owner(call string, key K, pes int) int {
	if k.isWord {
		return table.Pick(table.Fixed.Short(wordOf(key)), pes)
	}
	inMemory := key
	return table.Pick(table.Fixed.Any(k.bytes(call, &inMemory)), pes)
}

// appendKey gives keys the same bytes if == holds for them.
func appendKey[K comparable](pe *distcore.PE, call string, plan *codec.Plan, b []byte, key *K) []byte {
	if !plan.HasFloats() {
		return codec.Append(plan, b, key)
	}
	normal := *key
	if !codec.Normalize(plan, &normal) {
		panic(pe.Faultf(call, "the key holds a NaN, which equals no key"))
	}
	return codec.Append(plan, b, &normal)
}

// key undoes bytes. The result's strings point into b.
func (k *keys[K]) key(b []byte) (key K) {
	if k.isText {
		*(*string)(unsafe.Pointer(&key)) = mem.String(b)
	} else {
		codec.Next(&k.Decoder, b, &key)
	}
	return key
}

// Owner returns the PE that has a key in any [Map]. That depends only on the key and on the job's size.
// Owner panics unless the key is made of numbers, bools and strings, or if it holds a NaN.
func Owner[K comparable](pe *shmem.PE, key K) int {
	var hash uint64
	switch kind := reflect.TypeFor[K]().Kind(); {
	case kind == reflect.String:
		hash = table.Fixed.Any(textOf(&key))
	case kind >= reflect.Bool && kind <= reflect.Uintptr:
		hash = table.Fixed.Short(wordOf(key))
	default:
		plan := codec.For[K]()
		if plan.KeyRefusal != nil {
			panic(coreOf(pe).Faultf("dist.Owner", "%w", plan.KeyRefusal))
		}
		hash = table.Fixed.Any(mem.String(appendKey(coreOf(pe), "dist.Owner", plan, make([]byte, 0, 128), &key)))
	}
	return table.Pick(hash, pe.Size())
}
