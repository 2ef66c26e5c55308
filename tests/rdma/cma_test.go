//go:build cma

package rdma

import (
	"path/filepath"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// UCX's cma has the kernel copy between processes. It pins nothing, so only tests/guest can find a key that has gone stale.
func TestOnCMA(t *testing.T) {
	libraries := filepath.Join(testjob.Checkout(), "build/ucx/lib") // which make test-cma installs
	testjob.Need(t, testjob.Cgo, "prlimit", filepath.Join(libraries, "ucx/libuct_cma.so.0"))
	f := Fabric{testjob.Launcher(t), []string{"LD_LIBRARY_PATH=" + libraries, "FARSIDE_CARRIER=ucx", "UCX_TLS=posix,cma", "UCX_POSIX_ERROR_HANDLING=y"}}
	inC, inGo := testjob.Compile(t, "oshcc", "-O2", "-pthread", "testdata/scenarios.c"), testjob.Build(t, "./program")
	for _, name := range InC {
		t.Run("C/"+name, func(t *testing.T) { f.Prove(t, inC, name) })
	}
	for _, name := range InGo {
		t.Run("Go/"+name, func(t *testing.T) { f.Prove(t, inGo, name) })
	}
	t.Run("NoLockedMemory", func(t *testing.T) { f.RunUnder(t, []string{"prlimit", "--memlock=0"}, inC, "plenty") })
}
