//go:build guest

package guest

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/farside/farside/internal/tools/testguest"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/tests/rdma"
)

// Linux's rdma_rxe is an RDMA device in software. Like a real one, it pins pages, and reaches them with no help from their process.
func TestRDMAOnVerbs(t *testing.T) {
	if !testguest.Inside() {
		testjob.Need(t, testjob.Cgo, "ucx.pc", "libfabric.pc")
		network := filepath.Join(t.TempDir(), "network")
		testjob.Do(t, "go", "test", "-c", "-o", network, "../../internal/transport/network")
		testguest.Guest{
			Programs: []string{"../../cmd/farside", "../rdma/program"},
			Built:    map[string]string{"network": network, "scenarios": testjob.Compile(t, "oshcc", "-O2", "-pthread", "../rdma/testdata/scenarios.c")},
		}.Rerun(t)
		return
	}
	testjob.Do(t, "./rxe.sh")
	inC, inGo := testguest.Program(t, "scenarios"), testguest.Program(t, "program")
	for _, carrier := range []struct {
		name string
		env  []string
		// A low ulimit -l, in MiB, that the library still works with. Debian's default is 8.
		lockable int
	}{
		// UCX 1.13 cannot connect from its default address. Memory events let it cache registrations, as when an MPI has loaded it.
		{"ucx", []string{"UCX_TLS=rc,ud", "UCX_IB_GID_INDEX=0", "UCX_MEM_EVENTS=y"}, 8},
		// The device has no room for the completions of the usual 1024 peers.
		{"libfabric", []string{"FI_PROVIDER=verbs", "FI_UNIVERSE_SIZE=4"}, 64},
	} {
		f := rdma.Fabric{Launcher: testguest.Program(t, "farside"), Env: append(carrier.env, "FARSIDE_CARRIER="+carrier.name)}
		t.Run(carrier.name+"/C", func(t *testing.T) { f.Prove(t, inC, rdma.InC...) })
		t.Run(carrier.name+"/Go", func(t *testing.T) { f.Prove(t, inGo, rdma.InGo...) })
		t.Run(carrier.name+"/LittleLockedMemory", func(t *testing.T) {
			// The limit binds root too once it lacks this capability.
			f.RunUnder(t, []string{"prlimit", fmt.Sprint("--memlock=", carrier.lockable<<20), "setpriv", "--bounding-set=-ipc_lock"}, inC, "plenty")
		})
		t.Run(carrier.name+"/Encrypted", func(t *testing.T) { f.RunUnder(t, []string{"env", "FARSIDE_ENCRYPT=on"}, inC, "heap") })
		t.Run(carrier.name+"/RandomMix", func(t *testing.T) {
			testjob.Do(t, slices.Concat([]string{"env", "FARSIDE_ENCRYPT=off"}, f.Env, []string{testguest.Program(t, "network"), "-test.run=RandomMix/goroutines=3", "-test.short"})...)
		})
	}
}
