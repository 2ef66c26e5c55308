package callers

import (
	"io"
	"slices"
	"testing"
)

type closer struct{ wasDeferred []bool }

//go:noinline
func (c *closer) Close() error {
	c.wasDeferred = append(c.wasDeferred, IsDeferred())
	return nil
}

func TestDeferredCallIsSeen(t *testing.T) {
	c := &closer{}
	func() {
		defer c.Close()
		c.Close()
	}()
	func() {
		for _, each := range []io.Closer{c, c} { // a loop's defers are made in another way
			defer each.Close()
		}
	}()
	if want := []bool{false, true, true, true}; !slices.Equal(c.wasDeferred, want) {
		t.Errorf("got %v, want %v", c.wasDeferred, want)
	}
}
