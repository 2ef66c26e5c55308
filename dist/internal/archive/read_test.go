package archive

import (
	"bytes"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
)

// These go past the checksums with no job, so they try far more inputs than dist's FuzzLoad.

func FuzzIndex(f *testing.F) {
	file := must.Get(os.ReadFile("../../testdata/version1.saved"))
	start := le.Uint64(file[16:])
	f.Add(file[start:], uint32(start))
	f.Fuzz(func(t *testing.T, index []byte, end uint32) {
		x, ok := parseIndex(index, int(end))
		if !ok {
			return
		}
		for _, p := range x.Parts {
			for _, c := range p.Chunks {
				if c.Offset < HeaderSize || c.Records < 1 || c.Records > c.Size || c.Size > int(end)-c.Offset {
					t.Fatalf("%+v does not fit in %d bytes", c, end)
				}
			}
		}
	})
}

func FuzzRecords(f *testing.F) {
	type padded struct {
		Small int8
		Large int32
	}
	type mixed struct {
		Name  string
		Pairs []padded
		Words []uint16
	}
	types := []reflect.Type{
		reflect.TypeFor[[]mixed](), reflect.TypeFor[[]padded](), reflect.TypeFor[[]int16](), reflect.TypeFor[[]struct{}](),
		reflect.TypeFor[[][]mixed](), reflect.TypeFor[[][][]string](), reflect.TypeFor[[][]time.Time](),
	}
	for kind := range types {
		f.Add([]byte("\x01a\x02\x01\x02\x00\x00\x00\x01\x00"), uint8(kind), uint8(1), uint8(0))
	}
	f.Fuzz(func(_ *testing.T, data []byte, kind, records, skip uint8) {
		slice := types[int(kind)%len(types)]
		l, chunks := LayoutOf(slice.Elem(), true), []Chunk{{Size: len(data), Records: int(records), Checksum: checksum(data)}}
		if n := int(records) - int(skip); n > 0 && l.Check(chunks) == nil {
			r := Reader{File: bytes.NewReader(data)}
			_ = r.Read(l, chunks, int(skip), reflect.MakeSlice(slice, n, n)) // it must not crash
		}
	})
}
