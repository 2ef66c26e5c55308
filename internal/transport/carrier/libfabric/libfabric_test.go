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
	"testing/fstest"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
	ct "github.com/farside/farside/internal/transport/carrier/carriertest"
)

func TestOnlyDevicesThatNeedLibfabricCount(t *testing.T) {
	rdma := func(driver, state string) fstest.MapFS {
		return fstest.MapFS{
			"infiniband/any0/device/uevent": {Data: []byte("DRIVER=" + driver + "\nPCI_CLASS=20000\n")},
			"infiniband/any0/ports/1/state": {Data: []byte(state + "\n")},
		}
	}
	for name, c := range map[string]struct {
		classes fstest.MapFS
		want    bool
	}{
		"nothing":              {fstest.MapFS{}, false},
		"Slingshot":            {fstest.MapFS{"cxi/cxi0/uevent": {}}, true},
		"EFA":                  {rdma("efa", "4: ACTIVE"), true},
		"Omni-Path":            {rdma("hfi1", "4: ACTIVE"), true},
		"Omni-Path, unplugged": {rdma("hfi1", "1: DOWN"), false},
		"InfiniBand":           {rdma("mlx5_core", "4: ACTIVE"), false},
	} {
		if got := hasDevice(c.classes); got != c.want {
			t.Errorf("with %s: got %v", name, got)
		}
	}
}

func TestSoftwareProvidersAreTriedOnlyByName(t *testing.T) {
	hardware := []string{"cxi", "efa", "opx", "psm2", "verbs;ofi_rxm"}
	for setting, want := range map[string][]string{
		"": hardware, "^efa,psm3": hardware, "shm,TCP": {"shm", "tcp"}, "tcp;ofi_rxm": {"tcp;ofi_rxm"}, "verbs,ofi_rxm": {"verbs;ofi_rxm"},
	} {
		if got := candidates(setting); !slices.Equal(got, want) {
			t.Errorf("FI_PROVIDER=%s: got %q, want %q", setting, got, want)
		}
	}
}

// layoutProgram prints every constant and named field of abi.h, and has the compiler check the type of every method.
func layoutProgram(abi string) string {
	var b strings.Builder
	b.WriteString("int main(void) {\n")
	for _, m := range regexp.MustCompile(`(?m)^(?:#define| +) ?(FI_\w+) `).FindAllStringSubmatch(abi, -1) {
		fmt.Fprintf(&b, "CONSTANT(%s)\n", m[1])
	}
	method, field := regexp.MustCompile(`(?m)^ +(\w+) \(\*(\w+)\)(.*);`), regexp.MustCompile(`[ *]([a-z]\w*)(?:\[\d+\])?;`)
	for _, s := range regexp.MustCompile(`(?s)\n(struct \w+) \{(.*?)\n\};`).FindAllStringSubmatch(abi, -1) {
		for _, m := range method.FindAllStringSubmatch(s[2], -1) {
			fmt.Fprintf(&b, "METHOD(%s, %s, %s%s)\n", s[1], m[2], m[1], m[3])
		}
		for _, m := range field.FindAllStringSubmatch(s[2], -1) {
			fmt.Fprintf(&b, "FIELD(%s, %s)\n", s[1], m[1])
		}
	}
	return b.String() + "print_sizes();\n}\n"
}

func TestDeclarationsMatchLibfabricHeaders(t *testing.T) {
	testjob.Need(t, "cc", "rdma/fabric.h")
	dir := t.TempDir()
	ct.Check(t, os.WriteFile(filepath.Join(dir, "main.h"), []byte(layoutProgram(string(must.Get(os.ReadFile("abi.h"))))), 0o600))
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
	ours, theirs := layout("-UREAL"), layout("-DREAL")
	if ours != theirs {
		t.Errorf("abi.h has\n%s\nlibfabric has\n%s", ours, theirs)
	}
	for _, name := range []string{"FI_MSG", "FI_EAVAIL", "fi_info.fabric_attr", "fi_ops_rma.writemsg"} {
		if !strings.Contains(ours, name) {
			t.Errorf("%s was not compared", name)
		}
	}
}
