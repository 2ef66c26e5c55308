package dist

import (
	"encoding/binary"

	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/dist/internal/table"
	"github.com/farside/farside/internal/base/mem"
)

// A map's messages are records, each part of which is padded to 8 bytes:
//
//	the High of a short key, its Low, the value
//	table.Long plus the length of a long key, its bytes, the value
//
// A plain value is as in memory, and another is encoded. A deletion has a flag in its first word, and no value.
const deletes = 1 << 63

func inWords(size int) int { return (size + 7) &^ 7 }

// reserve starts a record whose key takes so many bytes, and returns those. It writes the value, if there is one.
func (m *adder[K, V]) reserve(hash, first uint64, keySize int, v *V) []byte {
	to, head := table.Pick(hash, len(m.out.Lanes)), 8+inWords(keySize)
	var record []byte
	switch {
	case v == nil:
		record, first = m.out.Reserve(m.out.Call, to, head), first|deletes
	case m.arePlain:
		record = m.out.Reserve(m.out.Call, to, head+inWords(mem.SizeOf[V]()))
		*mem.As[V](record[head:]) = *v
	default:
		record = m.out.Reserve(m.out.Call, to, head+inWords(codec.Size(m.values.Plan, v)))
		codec.Append(m.values.Plan, record[:head], v)
	}
	binary.LittleEndian.PutUint64(record, first)
	return record[8:head]
}

func (m *adder[K, V]) sendShort(k table.Key, hash uint64, v *V) {
	if v == nil || !m.arePlain {
		binary.LittleEndian.PutUint64(m.reserve(hash, k.High, 8, v), k.Low)
		return
	}
	record := m.out.Reserve(m.out.Call, table.Pick(hash, len(m.out.Lanes)), 16+inWords(mem.SizeOf[V]())) // the usual case, with one call less
	*mem.As[[2]uint64](record), *mem.As[V](record[16:]) = [2]uint64{k.High, k.Low}, *v
}

func (m *adder[K, V]) sendLong(key string, hash uint64, v *V) {
	copy(m.reserve(hash, table.Long|uint64(len(key)), len(key), v), key)
}

// A change is a record that has been read.
type change[V any] struct {
	probe   table.Probe
	deletes bool
	value   V
}

// apply handles records in runs, so that the cache misses on their slots overlap.
func (m *Map[K, V]) apply(_ int, records []byte) {
	used := 0
	for len(records) > 0 {
		n := 0
		for ; n < len(m.changes) && len(records) > 0; n++ {
			c, first := &m.changes[n], binary.LittleEndian.Uint64(records)
			c.deletes = first&deletes != 0
			if first&table.Long == 0 {
				m.owned.Short(&c.probe, table.Key{Low: binary.LittleEndian.Uint64(records[8:]), High: first &^ deletes})
				records = records[16:]
			} else {
				length := int(first & table.Number)
				m.owned.Long(&c.probe, mem.String(records[8:][:length]))
				records = records[8+inWords(length):]
			}
			switch {
			case c.deletes:
			case m.arePlain:
				c.value, records = *mem.As[V](records), records[inWords(mem.SizeOf[V]()):]
			default:
				rest, _ := codec.Next(&m.values, records, &c.value)
				records = records[inWords(len(records)-len(rest)):]
			}
		}
		m.touch(m.changes[:n])
		for i := range n {
			if c := &m.changes[i]; c.deletes {
				m.owned.Delete(&c.probe)
			} else {
				m.owned.Put(&c.probe, c.value, m.merge)
			}
		}
		used = max(used, n)
	}
	clear(m.changes[:used]) // or they would keep the values and the frames of deleted keys
}

func (m *Map[K, V]) touch(run []change[V]) {
	var sum byte
	for i := range run {
		sum += m.owned.Touch(&run[i].probe)
	}
	for i := 0; i < len(run) && m.owned.HasLongKeys(); i++ {
		sum += m.owned.TouchBytes(&run[i].probe)
	}
	m.touched = sum
}
