package carrier_test

import (
	"bytes"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

func TestEachSessionAndDirectionHasItsOwnKeys(t *testing.T) {
	eachCarrier(t, func(t *testing.T, p pair) {
		seen := map[string]bool{}
		for rank := 2; rank < 4; rank++ {
			accepted, dialled := ct.Sessions(t, rank)
			onA, onB := ct.Open(t, p.a, p.b, accepted, dialled)
			ends := []*carrier.Channel{must.Get(accepted.Channel(onA, false)), must.Get(dialled.Channel(onB, false))}
			if _, err := accepted.Channel(onA, false); err == nil {
				t.Error("a session gave its keys twice")
			}
			for i, from := range ends {
				if out, in := from.KeyLives(); max(out, in) > 1<<38 { // RFC 8446, section 5.5
					t.Errorf("the keys last for %d and %d bytes", out, in)
				}
				frame := append(make([]byte, carrier.HeaderSize, carrier.MaxFrame), "the same payload"...)
				must.Get(from.Send(frame))
				seen[string(frame)] = true
				var got []byte
				ct.Until(t, "the frame", func() bool {
					ready(p.a)
					ready(p.b)
					got = bytes.Clone(must.Get(ends[1-i].Receive()))
					return got != nil
				})
				if string(got) != "the same payload" || bytes.Contains(frame, got) {
					t.Errorf("sent %q, and got %q", frame, got)
				}
			}
		}
		if len(seen) != 4 {
			t.Errorf("only %d of 4 frames differ", len(seen))
		}
	})
}
