package ucx

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/farside/farside/internal/tools/testjob"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

func TestOnlyAnActivePortCounts(t *testing.T) {
	devices := fstest.MapFS{}
	for _, step := range []struct {
		file, state string
		want        bool
	}{
		{"mlx5_0/ports/1/state", "1: DOWN\n", false},
		{"mlx5_0/ports/2/state", "5: ACTIVE_DEFER\n", false},
		{"mlx5_1/ports/1/state", "4: ACTIVE\n", true},
	} {
		devices[step.file] = &fstest.MapFile{Data: []byte(step.state)}
		if got := hasActivePort(devices); got != step.want {
			t.Errorf("with %q: got %v", step.state, got)
		}
	}
	if hasActivePort(os.DirFS(filepath.Join(t.TempDir(), "absent"))) {
		t.Error("found a device in no folder")
	}
}

func TestDeclarationsMatchUCXHeaders(t *testing.T) {
	testjob.Need(t, "cc", "ucp/api/ucp.h")
	abi, err := os.ReadFile("abi.h")
	ct.Check(t, err)
	var constants []byte
	for _, match := range regexp.MustCompile(`(\w+) = `).FindAllSubmatch(abi, -1) {
		constants = append(constants, "CONSTANT("+string(match[1])+")\n"...)
	}
	dir := t.TempDir()
	ct.Check(t, os.WriteFile(filepath.Join(dir, "constants.h"), constants, 0o600))
	run := func(name string, args ...string) string {
		out, err := exec.CommandContext(ct.Context(t), name, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
		return string(out)
	}
	layout := func(flag string) string {
		program := filepath.Join(dir, "layout")
		run("cc", "-Wall", "-Wextra", "-Werror", flag, "-I", dir, "-o", program, "testdata/layout.c")
		return run(program)
	}
	if ours, theirs := layout("-UREAL"), layout("-DREAL"); ours != theirs || len(constants) == 0 {
		t.Errorf("abi.h has\n%s\nUCX has\n%s", ours, theirs)
	}
}

func TestOnlyEFAMayMissWork(t *testing.T) {
	devices := fstest.MapFS{"mlx5_0/device/uevent": {Data: []byte("DRIVER=mlx5_core\nPCI_CLASS=20700\n")}}
	before := hasEFA(devices)
	devices["rdmap0s6/device/uevent"] = &fstest.MapFile{Data: []byte("DRIVER=efa\nPCI_CLASS=20000\n")}
	if before || !hasEFA(devices) {
		t.Errorf("got %v without EFA, and %v with it", before, hasEFA(devices))
	}
}

func TestDatagramsNeverTimeOut(t *testing.T) {
	for transports, want := range map[choice]bool{"^tcp": true, "all": true, "rc,ud": true, "sm,rc_x": true, `\ud_verbs`: true, "tcp": false, "posix,self": false} {
		if _, got := transports.defaults(true)["UCX_UD_TIMEOUT"]; got != want {
			t.Errorf("with UCX_TLS=%s, the timeout is lifted: %v", transports, got)
		}
	}
}

func TestTCPIsLeftOutUnlessItIsTheOnlyNetwork(t *testing.T) {
	for given, want := range map[choice]choice{
		"all": "^tcp", "^ud": "^ud,tcp", "^tcp,ud": "^ud,tcp",
		"rc,tcp,sm": "rc,sm", `\tcp,dc_x`: "dc_x", "rc,ud": "rc,ud", "tcp": "tcp", "tcp,self": "tcp,self", "posix,cma": "posix,cma",
	} {
		if got := given.safest(); got != want {
			t.Errorf("UCX_TLS=%s became %s, want %s", given, got, want)
		}
	}
}

func TestPoolsFitLockedMemory(t *testing.T) {
	const want = "cannot start UCX: ulimit -l is 64 KiB, and an RDMA device needs 8192"
	if err := fitPools(nil, 64<<10); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	for lockable, want := range map[int]string{8 << 20: "64", 64 << 20: "512", 1 << 30: ""} {
		defaults := map[string]string{}
		if err := fitPools(defaults, lockable); err != nil || defaults["UCX_IB_RX_QUEUE_LEN"] != want {
			t.Errorf("for %d bytes: got %v and %v, want a queue of %q", lockable, defaults, err, want)
		}
	}
}
