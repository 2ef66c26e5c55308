package gen

import (
	"fmt"

	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/tools/gen/toc"
	"github.com/farside/farside/internal/tools/must"
)

// allocatorHeader is the heap's allocator in C.
func allocatorHeader() string {
	text := must.Get(toc.Translate(heap.Sources, heap.Translated(), heap.SharedTypes()))
	return fmt.Sprintf("%s#pragma once\n\n%s\nenum { HEAP_SPARSE_FROM = %d };\n", cNotice, text, heap.SparseFrom)
}
