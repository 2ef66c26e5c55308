package access_test

import (
	"errors"
	"fmt"
	"math"
	"syscall"
	"testing"

	"github.com/farside/farside/access"
)

func TestMisusePanicsWithItsCause(t *testing.T) {
	live, errLive := access.Allocate(16)
	freed, errFreed := access.Allocate(16)
	if err := errors.Join(errLive, errFreed); err != nil {
		t.Fatal(err)
	}
	defer live.Free()
	part := freed.Slice(4, 8)
	freed.Free()
	for _, c := range []struct {
		misuse func()
		want   string
	}{
		{func() { access.At[int32](live, 13) }, "At: int32 at offset 13 is outside a view of 16 bytes"},
		{func() { access.At[bool](live, -1) }, "At: bool at offset -1 is outside a view of 16 bytes"},
		{func() { access.At[int64](live, math.MaxInt-7) }, "At: int64 at offset 9223372036854775800 is outside a view of 16 bytes"},
		{func() { access.At[int8](access.View{}, 0) }, "At: int8 at offset 0 is outside a view of 0 bytes"},
		{func() { access.At[float64](live, 4) }, "At: float64 at offset 4 is misaligned: its address is 4 past a multiple of 8"},
		{func() { access.At[int16](live.Slice(1, 9), 0) }, "At: int16 at offset 0 is misaligned: its address is 1 past a multiple of 2"},
		{func() { live.Slice(8, 17) }, "Slice: range [8:17] is outside a view of 16 bytes"},
		{func() { access.At[int8](freed, 0) }, "At: memory used after Free"},
		{func() { access.At[int8](part, 0) }, "At: memory used after Free"},
		{func() { freed.Bytes() }, "Bytes: memory used after Free"},
		{freed.Free, "Free: memory freed twice"},
		{live.Slice(0, 8).Free, "Free: the view is not one that Allocate returned"},
		{access.ViewOf([]byte{1}).Free, "Free: the view is not one that Allocate returned"},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); got != "access: "+c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}()
			c.misuse()
		}()
	}
}

func TestAllocate(t *testing.T) {
	for _, n := range []int{0, 1, 5000} {
		v, err := access.Allocate(n)
		if err != nil || v.Len() != n || string(v.Bytes()) != string(make([]byte, n)) {
			t.Fatalf("%d bytes: got %d, %v", n, v.Len(), err)
		}
		v.Free()
	}
	if _, err := access.Allocate(-1); err == nil {
		t.Error("a negative size was accepted")
	}
	if _, err := access.Allocate(math.MaxInt); !errors.Is(err, syscall.ENOMEM) {
		t.Errorf("got %v, want ENOMEM", err)
	}
}
