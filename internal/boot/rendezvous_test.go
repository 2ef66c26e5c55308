package boot

import (
	"testing"

	"github.com/farside/farside/internal/base/sys"
)

func TestQuotaLimitsTheCPUsOfAHost(t *testing.T) {
	known := sys.Quota
	t.Cleanup(func() { sys.Quota = known })
	var d rendezvous
	for cpu := range 1000 {
		d.cpus.Set(cpu)
	}
	for quota, want := range map[int]int{1: 1, 999: 999, 1001: 1000} {
		sys.Quota = func() int { return quota }
		if got := d.cores(); got != want {
			t.Errorf("a quota of %d: got %d CPUs, want %d", quota, got, want)
		}
	}
}
