//go:build cgo

package libfabric

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/fabric/native"
)

func TestMain(m *testing.M) {
	if os.Getenv("FRESH_PROCESS") == "" {
		ct.KeepFabricsOnLoopback()
	}
	m.Run()
}

func started(t *testing.T, oneSided bool) fabric.Provider {
	p, err := New(fabric.Options{OneSided: oneSided})
	if err != nil {
		ct.Missing(t, err)
	}
	return p
}

// inFreshProcess runs a test where libfabric is not loaded yet, as it reads FI_PROVIDER only once. The test must print nothing.
func inFreshProcess(t *testing.T, provider string, test func(*testing.T)) {
	t.Run("FI_PROVIDER="+provider+".", func(t *testing.T) {
		if os.Getenv("FRESH_PROCESS") != "" {
			test(t)
			return
		}
		started(t, false).Close(false)
		cmd := exec.CommandContext(ct.Context(t), os.Args[0], "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
		cmd.Env = append(os.Environ(), "FRESH_PROCESS=1", "FI_PROVIDER="+provider, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+t.TempDir())
		if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "PASS\n") {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func TestMissingLibraryIsNamed(t *testing.T) {
	if err := loadLibrary("libabsent.so.0"); err == nil || !strings.HasPrefix(err.Error(), "cannot load libfabric: libabsent.so.0: ") {
		t.Errorf("got %v", err)
	}
}

func TestLackOfAProviderIsExplained(t *testing.T) {
	for provider, want := range map[string]string{"^cxi,efa,opx,psm2,verbs": "leaves no provider", "absent": "FI_PROVIDER=absent leaves no", "": "set FI_PROVIDER=shm"} {
		if devices, _ := filepath.Glob("/sys/class/infiniband/*"); provider == "" && (len(devices) > 0 || DevicePresent()) {
			continue
		}
		inFreshProcess(t, provider, func(t *testing.T) {
			if _, err := New(fabric.Options{OneSided: true}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestTransfersAreOnlyOnRequest(t *testing.T) {
	for _, oneSided := range []bool{false, true} {
		p := started(t, oneSided)
		const rma = 1 << 2
		if hasRMA := p.(*provider).worker.info.caps&rma != 0; hasRMA != oneSided || p.Traits().OneSided != oneSided {
			t.Errorf("asked for transfers: %v; got the capability: %v, and %+v", oneSided, hasRMA, p.Traits())
		}
		p.Close(false)
	}
}

func TestKeyOfAnotherSizeIsRefused(t *testing.T) {
	for _, size := range []int{0, 15, 17} {
		if _, err := (endpoint{}).Import(make([]byte, size)); err == nil {
			t.Errorf("took a key of %d bytes", size)
		}
	}
}

// pair joins two providers, as a host with a device would if they pin.
func pair(t *testing.T, pins bool) (a, b carrier.Carrier, onA, onB carrier.Link) {
	if pins {
		known := profiles
		profiles = nil
		defer func() { profiles = known }()
	}
	a, b = must.Get(fabric.New(started(t, true), false)), must.Get(fabric.New(started(t, true), false))
	t.Cleanup(a.Close)
	t.Cleanup(b.Close)
	onA, onB = ct.Links(t, a, b, 1)
	return a, b, onA, onB
}

func TestUnknownProviderGetsRegisteredMemory(t *testing.T) {
	inFreshProcess(t, "tcp", func(t *testing.T) {
		a, b, onA, onB := pair(t, true)
		memory, data := make([]byte, 5000), slices.Repeat([]byte("put"), 1000)
		key, withdraw := onB.OneSided().Expose(memory)
		defer withdraw()
		onA.OneSided().Import(key).Put(7, data)
		ct.Until(t, "the put", func() bool {
			ct.Ready(b)
			return ct.HasFinished(a, onA.OneSided())
		})
		if !slices.Equal(memory[7:][:len(data)], data) {
			t.Error("the bytes differ")
		}
	})
}

func TestSmallMessagesAllocateNothing(t *testing.T) {
	a, b, onA, onB := pair(t, false)
	message, peers := make([]byte, 8), make([]int32, 0, 1)
	if allocations := testing.AllocsPerRun(200, func() {
		_, _ = onA.Send(message)
		for n := 0; n == 0; n = must.Get(onB.Receive(message)) {
			a.Ready(peers, true)
			b.Ready(peers, true)
		}
	}); allocations > 0 {
		t.Errorf("%v allocations for each", allocations)
	}
}

func TestProcessIsLeftAlone(t *testing.T) {
	for _, provider := range []string{"tcp", "shm"} {
		inFreshProcess(t, provider, func(t *testing.T) {
			if native.IsLoaded(library) {
				t.Error("loaded before New")
			}
			handlers, variables := ct.SignalHandlers(), native.Variables()
			check := func() {
				if now := ct.SignalHandlers(); now != handlers {
					t.Errorf("signal handlers went from %x to %x", handlers, now)
				}
				if now := native.Variables(); !slices.Equal(now, variables) {
					t.Errorf("variables went from %q to %q", variables, now)
				}
			}
			a, b, _, _ := pair(t, false)
			check()
			a.Close()
			b.Close()
			check()
			if left, _ := filepath.Glob(fmt.Sprintf("/dev/shm/%d:*", os.Getpid())); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}
