//go:build cgo

package main

import (
	"sync"
	"sync/atomic"
)

// A table gives Go objects numbers that C can hold. Zero is none. Unlike
// cgo.Handle, a look-up is two loads.
type table[T any] struct {
	mu     sync.Mutex
	items  atomic.Pointer[[]*T]
	used   uintptr
	vacant []uintptr
}

func (t *table[T]) get(id uintptr) *T { return (*t.items.Load())[id] }

func (t *table[T]) add(item *T) (id uintptr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last := len(t.vacant) - 1; last >= 0 {
		id, t.vacant = t.vacant[last], t.vacant[:last]
	} else {
		t.used++
		if id = t.used; id&(id-1) == 0 {
			grown := make([]*T, 2*id)
			if id > 1 {
				copy(grown, *t.items.Load())
			}
			t.items.Store(&grown)
		}
	}
	(*t.items.Load())[id] = item
	return id
}

func (t *table[T]) remove(id uintptr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	(*t.items.Load())[id] = nil
	t.vacant = append(t.vacant, id)
}

func (t *table[T]) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.items.Store(nil)
	t.used, t.vacant = 0, nil
}
