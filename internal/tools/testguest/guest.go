// Package testguest runs a test as root in a QEMU guest, for what needs a kernel of its own.
//
//	func TestRDMA(t *testing.T) {
//		if !testguest.Inside() {
//			testguest.Guest{Programs: []string{"./program"}}.Rerun(t)
//			return
//		}
//		testjob.Do(t, "modprobe", "rdma_rxe")
//		...
//	}
//
// The guest has no disk and no network device. It sees the host's files, but cannot change them. Over those lie
// Debian's kernel and the packages that unpack.sh has put in build/guest, as make test-guest has it do.
package testguest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

const (
	qemu = "qemu-system-x86_64"
	// deadline is only meant to catch a hang. The test in the guest has a minute less, so that it can say where it hangs.
	deadline = 9 * time.Minute
	// programsVariable is set only in the guest, and lists the programs, each as name=path.
	programsVariable = "TEST_GUEST_PROGRAMS"
	statusLine       = "the guest's test ended with status "
)

var accelerator = flag.String("accel", "tcg", "QEMU's accelerator: tcg emulates the guest, and kvm is faster where it works")

// A Guest is a machine with 2 cores and 2 GiB.
type Guest struct {
	// Programs are main packages, which the host builds since the guest is slow.
	Programs []string
	// Built are the paths of other programs, by name.
	Built map[string]string
	// Flags are further ones of QEMU, such as -numa.
	Flags []string
}

// Inside reports whether the caller runs in a guest.
func Inside() bool {
	_, isSet := os.LookupEnv(programsVariable)
	return isSet
}

// Program returns, in the guest, the binary of the program that has the given name, or whose package has it as its last.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, program := range filepath.SplitList(os.Getenv(programsVariable)) {
		if path, ok := strings.CutPrefix(program, name+"="); ok {
			return path
		}
	}
	t.Fatalf("%s is not among the guest's programs", name)
	return ""
}

// Rerun boots the guest and runs the calling test there, which must be a top-level one. It fails if that run does.
func (g Guest) Rerun(t *testing.T) {
	t.Helper()
	testjob.Need(t, qemu)
	packages, folder := filepath.Join(testjob.Checkout(), "build/guest"), t.TempDir()
	kernels := must.Get(filepath.Glob(filepath.Join(packages, "boot/vmlinuz-*")))
	if len(kernels) == 0 {
		testjob.Missing(t, "the guest's kernel, which make test-guest unpacks,")
	}
	version := strings.TrimPrefix(filepath.Base(kernels[0]), "vmlinuz-")
	console, output := filepath.Join(folder, "console"), filepath.Join(folder, "output")
	flags := []string{
		"-nodefaults", "-display", "none", "-nic", "none", "-no-reboot",
		"-accel", *accelerator, "-cpu", "max", "-smp", "2", "-m", "2G",
		"-kernel", kernels[0], "-initrd", initramfs(t, packages, version, g.command(t)),
		"-append", "console=ttyS0 loglevel=5 panic=-1 mitigations=off cryptomgr.notests",
		"-serial", "file:" + console, "-serial", "file:" + output,
		"-virtfs", share("host", "/"), "-virtfs", share("packages", packages),
	}
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	cmd := exec.CommandContext(ctx, qemu, append(flags, g.Flags...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	complaints, err := cmd.CombinedOutput()

	printed := textOf(output)
	t.Logf("in the guest:\n%s", printed)
	switch {
	case err != nil || !strings.Contains(printed, statusLine):
		t.Fatalf("the guest did not finish within %v: %v\n%s\nits console:\n%s", deadline, err, complaints, textOf(console))
	case !strings.Contains(printed, statusLine+"0\n") || !strings.Contains(printed, "--- PASS: "+t.Name()+" "):
		t.Fatalf("the test did not pass in the guest, whose console shows:\n%s", textOf(console))
	}
}

func share(tag, folder string) string {
	return "local,readonly=on,security_model=none,multidevs=remap,mount_tag=" + tag + ",path=" + strings.ReplaceAll(folder, ",", ",,")
}

// textOf returns what a serial port has written, if anything.
func textOf(path string) string {
	text, _ := os.ReadFile(path)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// command returns the script that runs the test, with its output on the second serial port, and then turns the guest off.
func (g Guest) command(t *testing.T) string {
	var programs []string
	for _, pkg := range g.Programs {
		path := testjob.Build(t, pkg)
		programs = append(programs, filepath.Base(path)+"="+path)
	}
	for name, path := range g.Built {
		programs = append(programs, name+"="+path)
	}
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	test := quote("/usr/bin/env", "PATH=/usr/sbin:/usr/bin", "CI="+os.Getenv("CI"), programsVariable+"="+strings.Join(programs, ":"),
		must.Get(os.Executable()), "-test.v", "-test.run="+pattern, fmt.Sprint("-test.timeout=", deadline-time.Minute))
	// The last close of the port waits until all is written.
	return fmt.Sprintf("{ cd %s && %s; echo %s$?; } 2>&1 | /run/busybox cat >/dev/ttyS1\n/run/busybox poweroff -nf\n",
		quote(must.Get(os.Getwd())), test, quote(statusLine))
}

func quote(words ...string) string {
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}
