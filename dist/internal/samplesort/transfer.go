package samplesort

import (
	"github.com/farside/farside/dist/internal/codec"
	"github.com/farside/farside/internal/core/distcore"
)

// transfer sends out[i] to member i, and fills in[i] with what that member sends. They may overlap unless the elements are plain.
func (r *sorter[T]) transfer(in, out [][]T) {
	if r.plan.IsPlain() {
		distcore.Exchange(r.call, in, out)
		return
	}
	me, sizes := r.call.Rank(), make([]int, len(out))
	encodedIn := make([][]byte, len(in))
	if r.encoded == nil {
		r.encoded = make([][]byte, len(out))
	}
	for member := range out {
		if member != me {
			r.encoded[member] = codec.AppendAll(r.plan, r.encoded[member][:0], out[member])
			sizes[member] = len(r.encoded[member])
		}
	}
	copy(in[me], out[me])
	for member, size := range distcore.AllToAll(r.call, sizes) {
		encodedIn[member] = make([]byte, size)
	}
	distcore.Exchange(r.call, encodedIn, r.encoded)
	for member := range in {
		if member != me {
			r.decode(in[member], encodedIn[member])
		}
	}
}

// decode fills dst. Its strings point into encoded.
func (r *sorter[T]) decode(dst []T, encoded []byte) {
	if n := codec.DecodeAll(r.plan, dst, encoded); n < len(dst) {
		panic(r.call.Faultf("element %d of %d from another member is cut short", n, len(dst)))
	}
}
