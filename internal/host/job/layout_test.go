package job

import (
	"strings"
	"testing"
	"unsafe"
)

// A change here needs a new layoutVersion.
func TestSharedLayout(t *testing.T) {
	for name, c := range map[string]struct{ got, want uintptr }{
		"header.version":   {unsafe.Offsetof(header{}.version), 0},
		"header.runQueues": {unsafe.Offsetof(header{}.runQueues), 256},
		"header.lockSeats": {unsafe.Offsetof(header{}.lockSeats), 256 + 32<<10},
		"header.pool":      {unsafe.Offsetof(header{}.pool), 256 + 64<<10},
		"PEInfo.state":     {unsafe.Offsetof(PEInfo{}.state), 128},
		"PEInfo.call":      {unsafe.Offsetof(PEInfo{}.call), 172},
		"PEInfo":           {unsafe.Sizeof(PEInfo{}), 256},
		"nameTag":          {unsafe.Sizeof(nameTag{}), nameTagSize},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %d, want %d", name, c.got, c.want)
		}
	}
	if size := unsafe.Sizeof(header{}); size > infosOffset {
		t.Errorf("the header's %d bytes reach into the PEInfos", size)
	}
}

func TestAnotherLayoutIsRefused(t *testing.T) {
	j, err := Create(2, 2)
	if err != nil {
		t.Fatal(err)
	}
	if view, err := open(j.control, j.heap); err != nil || view.Size() != 2 {
		t.Errorf("the same layout: %v", err)
	}
	j.header.version++
	if _, err := open(j.control, j.heap); err == nil || !strings.Contains(err.Error(), "build both from one version") {
		t.Errorf("another layout: %v", err)
	}
	if err := j.Close(); err != nil {
		t.Error(err)
	}
}
