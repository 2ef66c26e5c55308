package codec

import (
	"bytes"
	"testing"
	"time"
)

type everything struct {
	Words []string
	When  time.Time
	Rows  [][]int16
	Items [2][]struct {
		Small int8
		Times []time.Time
		Name  string
	}
}

// Whatever decodes has an encoding of the predicted size, which decodes to the same.
func FuzzNext(f *testing.F) {
	plan := For[everything]()
	seed := everything{Words: []string{"a", ""}, When: time.Unix(1e9, 5).In(time.FixedZone("X", 60)), Rows: [][]int16{nil, {}, {1}}}
	whole := Append(plan, nil, &seed)
	for n := range len(whole) + 1 {
		f.Add(whole[:n], n%2 == 0)
	}
	f.Fuzz(func(t *testing.T, b []byte, owns bool) {
		d := Decoder{Plan: plan, OwnStrings: owns, OwnSlices: owns}
		var first, second everything
		if _, ok := Next(&d, b, &first); !ok {
			return
		}
		encoded := Append(plan, nil, &first)
		rest, ok := Next(&d, encoded, &second)
		if !ok || len(rest) > 0 || Size(plan, &first) != len(encoded) || !bytes.Equal(Append(plan, nil, &second), encoded) {
			t.Errorf("%+v came back as %+v", first, second)
		}
	})
}

// A host may lack the sender's zone, or have other rules for it.
func TestAForeignZoneKeepsItsOffset(t *testing.T) {
	plan, sent := For[time.Time](), time.Unix(1e9, 0).In(time.FixedZone("XYZ", 1234))
	head := Append(plan, nil, &sent)
	for name, kind := range map[string]byte{"": inLocal, "Europe/Paris": inNamed, "Mars/Olympus": inNamed} {
		b := appendStrings(bytes.Clone(head[:len(head)-1]), []string{name})
		b[sizeInUTC-1] = kind
		var got time.Time
		if _, ok := Next(&Decoder{Plan: plan}, b, &got); !ok || got.String() != sent.String() {
			t.Errorf("in %q: got %v, want %v", name, got, sent)
		}
	}
}
