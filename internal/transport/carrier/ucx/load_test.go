//go:build cgo

package ucx

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/transport/carrier"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
	"github.com/farside/farside/internal/transport/carrier/fabric"
	"github.com/farside/farside/internal/transport/carrier/fabric/native"
)

func TestMain(m *testing.M) {
	ct.KeepFabricsOnLoopback()
	m.Run()
}

func open(t *testing.T) carrier.Carrier {
	p, err := New(fabric.Options{OneSided: true})
	if err != nil {
		ct.Missing(t, err)
	}
	c, err := fabric.New(p, false)
	ct.Check(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestMissingLibraryIsNamed(t *testing.T) {
	if err := loadLibrary("libabsent.so.0"); err == nil || !strings.HasPrefix(err.Error(), "cannot load UCX: libabsent.so.0: ") {
		t.Errorf("got %v", err)
	}
}

func TestTCPTransportIsUsedOnlyOnRequest(t *testing.T) {
	open(t)
	t.Setenv("UCX_TLS", "")
	ct.Check(t, os.Unsetenv("UCX_TLS"))
	if c, err := New(fabric.Options{}); err == nil {
		defer c.Close(false)
		if !DevicePresent() {
			t.Error("started with neither a device nor UCX_TLS")
		}
	} else if !strings.HasPrefix(err.Error(), "cannot start UCX: ") {
		t.Error(err)
	}
}

// It runs in a new process, where UCX is not loaded yet.
func TestProcessIsLeftAlone(t *testing.T) {
	if os.Getenv("FRESH_PROCESS") == "" {
		open(t)
		cmd := exec.CommandContext(ct.Context(t), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "FRESH_PROCESS=1", "GORACE=atexit_sleep_ms=0")
		if out, err := cmd.CombinedOutput(); err != nil || bytes.Contains(out, []byte("UCX")) {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	read := func(name string) string {
		b, _ := os.ReadFile(name) // a thread may have ended
		return string(b)
	}
	if strings.Contains(read("/proc/self/maps"), "libuc") {
		t.Error("loaded before New")
	}
	before := ct.SignalHandlers()
	ct.Links(t, open(t), open(t), 1)
	if after := ct.SignalHandlers(); after != before {
		t.Errorf("signal handlers went from %x to %x", before, after)
	}
	for _, name := range []string{"UCX_MEM_EVENTS", "UCX_TCP_TX_SEG_SIZE"} {
		_, before := os.LookupEnv(name)
		if _, after := native.Getenv(name); after != before {
			t.Errorf("%s stayed set", name)
		}
	}
	threads, _ := filepath.Glob("/proc/self/task/*/status")
	found := false
	for _, thread := range threads {
		if m := regexp.MustCompile(`(?s)^Name:\tasync.*SigBlk:\t(\w+)`).FindStringSubmatch(read(thread)); m != nil {
			found = true
			blocked, _ := strconv.ParseUint(m[1], 16, 64)
			for _, signal := range []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGALRM, unix.SIGUSR1, unix.SIGCHLD} {
				if blocked>>(signal-1)&1 == 0 {
					t.Errorf("the library's thread takes %v", signal)
				}
			}
		}
	}
	if !found {
		t.Error("found no thread of the library's")
	}
}
