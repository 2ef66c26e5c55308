package dist

import (
	"iter"
	"reflect"
	"slices"

	"github.com/farside/farside/dist/internal/archive"
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/engine"
	"github.com/farside/farside/dist/internal/table"
)

// A mapPiece is stored as its entries in no order, so a file does not depend on the hash.
type mapPiece[K comparable, V any] struct{ m *Map[K, V] }

type storedEntry[K comparable, V any] struct {
	key   K
	value V
}

func (*Map[K, V]) is(argument any) bool {
	_, is := argument.(*Map[K, V])
	return is
}

func (m *Map[K, V]) asPiece(call string) piece {
	m.out.CheckLive(call)
	return mapPiece[K, V]{m}
}

func (p mapPiece[K, V]) box() *engine.Box { return p.m.out.Box }

func (p mapPiece[K, V]) storedAs() (string, *archive.Layout) {
	return "map from " + p.m.keys.Shape + " to " + p.m.values.Shape, archive.LayoutOf(reflect.TypeFor[storedEntry[K, V]](), false)
}

func (p mapPiece[K, V]) records() (int, iter.Seq[reflect.Value]) {
	return p.m.owned.Len(), func(yield func(reflect.Value) bool) {
		batch := make([]storedEntry[K, V], 0, min(perChunk(reflect.TypeFor[storedEntry[K, V]]()), p.m.owned.Len()))
		for key, value := range p.m.Local() {
			if batch = append(batch, storedEntry[K, V]{key, value}); len(batch) == cap(batch) {
				if !yield(reflect.ValueOf(batch)) {
					return
				}
				batch = batch[:0]
			}
		}
		yield(reflect.ValueOf(batch))
	}
}

// stage fills a second map, whose table then replaces the first's.
func (p mapPiece[K, V]) stage(from source) (commit func(), err error) {
	staged := openMap[K, V](p.m.out.Engine(), from.Name, nil)
	from.Sum(0) // every PE has opened its box
	err = staged.addStored(from)
	engine.Free(from.Name, nil, staged.out.Box)
	if failures, keys := from.Sum(oneIf(err != nil)), from.Sum(staged.owned.Len()); failures == 0 && keys != from.total {
		err = archive.Damaged("a map has %d entries, but %d keys", from.total, keys)
	}
	return func() { p.m.owned = staged.owned }, err
}

// addStored sends this member's chunks to their owners. No key repeats, so it passes the cache by.
func (m *Map[K, V]) addStored(from source) error {
	var batch []storedEntry[K, V]
	for i, chunk := range from.Chunks {
		if from.isSameSize() && chunk.Writer != from.Rank() || !from.isSameSize() && i%from.Size() != from.Rank() {
			continue
		}
		batch = slices.Grow(batch[:0], chunk.Records)[:chunk.Records]
		if err := from.reader.Read(from.layout, from.Chunks[i:i+1], 0, reflect.ValueOf(batch)); err != nil {
			return err
		}
		for j := range batch {
			if m.keys.HasFloats() && !codec.Normalize(m.keys.Plan, &batch[j].key) {
				return archive.Damaged("a key holds a NaN")
			}
			if key := m.keys.bytes(from.Name, &batch[j].key); len(key) > table.ShortUpTo {
				m.sendLong(key, table.Fixed.Long(key), &batch[j].value)
			} else {
				short := table.Short(key)
				m.sendShort(short, table.Fixed.Short(short), &batch[j].value)
			}
			m.out.KeepUp(m.out.Call)
		}
	}
	return nil
}
