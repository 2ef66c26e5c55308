//go:build guest

package guest

import (
	"testing"

	"github.com/farside/farside/internal/tools/testguest"
	"github.com/farside/farside/internal/tools/testjob"
	"github.com/farside/farside/tests/rdma"
)

// Linux's rdma_rxe is an RDMA device in software. Like a real one, it pins pages, and reaches them with no help from their process.
func TestRDMAOnVerbs(t *testing.T) {
	if !testguest.Inside() {
		testjob.Need(t, testjob.Cgo, "ucx.pc", "libfabric.pc")
		testguest.Guest{
			Programs: []string{"../../cmd/farside", "../rdma/program"},
			Built:    map[string]string{"scenarios": testjob.Compile(t, "oshcc", "-O2", "-pthread", "../rdma/testdata/scenarios.c")},
		}.Rerun(t)
		return
	}
	testjob.Do(t, "./rxe.sh")
	inC, inGo := testguest.Program(t, "scenarios"), testguest.Program(t, "program")
	for _, carrier := range []struct {
		name string
		env  []string
	}{
		{"ucx", []string{"UCX_TLS=rc,ud", "UCX_IB_GID_INDEX=0"}}, // UCX 1.13 cannot connect from its default address
	} {
		f := rdma.Fabric{Launcher: testguest.Program(t, "farside"), Env: append(carrier.env, "FARSIDE_CARRIER="+carrier.name)}
		t.Run(carrier.name+"/C", func(t *testing.T) { f.Prove(t, inC, rdma.InC...) })
		t.Run(carrier.name+"/Go", func(t *testing.T) { f.Prove(t, inGo, rdma.InGo...) })
		t.Run(carrier.name+"/LittleLockedMemory", func(t *testing.T) {
			// Debian's default, which binds root too once it lacks this capability.
			f.RunUnder(t, []string{"prlimit", "--memlock=8388608", "setpriv", "--bounding-set=-ipc_lock"}, inC, "plenty")
		})
	}
}
