package samplesort

import (
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/core/distcore"
)

// transfer sends out[i] to member i, and fills in[i] with what that member sends.
func (r *sorter[T]) transfer(in, out [][]T) {
	if r.plan.IsPlain() {
		distcore.Exchange(r.call, in, out)
		return
	}
	me, sizes := r.call.Rank(), make([]int, len(out))
	encodedIn, encodedOut := make([][]byte, len(in)), make([][]byte, len(out))
	copy(in[me], out[me])
	for member := range out {
		if member != me {
			encodedOut[member] = r.encode(out[member])
			sizes[member] = len(encodedOut[member])
		}
	}
	for member, size := range distcore.AllToAll(r.call, sizes) {
		encodedIn[member] = make([]byte, size)
	}
	distcore.Exchange(r.call, encodedIn, encodedOut)
	for member := range in {
		if member != me {
			r.decode(in[member], encodedIn[member])
		}
	}
}

func (r *sorter[T]) encode(s []T) []byte {
	size := 0
	for i := range s {
		size += codec.Size(r.plan, &s[i])
	}
	encoded := make([]byte, 0, size)
	for i := range s {
		encoded = codec.Append(r.plan, encoded, &s[i])
	}
	return encoded
}

// decode fills dst. Its strings point into encoded.
func (r *sorter[T]) decode(dst []T, encoded []byte) {
	decoder := codec.Decoder{Plan: r.plan, OwnSlices: true}
	var ok bool
	for i := range dst {
		if encoded, ok = codec.Next(&decoder, encoded, &dst[i]); !ok {
			panic(r.call.Faultf("element %d of %d from another member is cut short", i, len(dst)))
		}
	}
}
