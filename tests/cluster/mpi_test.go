//go:build cluster

package cluster

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func mpiProgram(t *testing.T, compiler string, flags ...string) string {
	t.Helper()
	prefix, program := testjob.Prefix(t), filepath.Join(t.TempDir(), "program")
	// Farside's folder comes first, as Open MPI has a shmem.h too.
	testjob.Do(t, append([]string{
		"env", "OMPI_CC=cc", compiler, "-Wall", "-Wextra", "-Werror", "-DWITH_MPI", "-I" + prefix + "/include", "-o", program, "testdata/job.c",
		"-L" + prefix + "/lib", "-Wl,-rpath," + prefix + "/lib", "-lfarside",
	}, flags...)...)
	return program
}

// withMPI keeps the MPI's own traffic on the network that leads somewhere.
func withMPI(program, steps string) []string {
	return append([]string{"UCX_TLS=tcp,self", "UCX_NET_DEVICES=eth0", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=tcp,self", program}, strings.Fields(steps)...)
}

func TestBesideMPI(t *testing.T) {
	t.Parallel()
	mpich, openMPI := mpiProgram(t, "mpicc.mpich"), mpiProgram(t, "mpicc.openmpi")
	for _, c := range []struct {
		launcher
		program string
	}{{hydra, mpich}, {srun, mpich}, {mpirun, openMPI}} {
		testjob.Parallel(t, c.id, func(t *testing.T) { // one job at a time, as MPIs spin
			for _, steps := range []string{
				"MPI_Init init report compare finalize MPI_Finalize",
				"MPI_Init init compare MPI_Finalize report finalize",
				"init MPI_Init compare MPI_Finalize report finalize",
				"init report finalize MPI_Init compare MPI_Finalize",
				"MPI_Finalize-at-exit MPI_Init init report compare finalize",
			} {
				t.Run(steps, func(t *testing.T) {
					wantLines(t, c.run(t, pair, withMPI(c.program, steps)...).Output(t), pair.reports(""))
				})
			}
			// MPICH 4.0 by itself hangs in one MPI_Finalize in twenty once it has sent anything over UCX's TCP.
			talking := pair
			if c.program == mpich {
				talking = layout{hosts: []string{"alpha"}, each: 2}
			}
			wantLines(t, c.run(t, talking, withMPI(c.program, "init MPI_Init sum report MPI_Finalize finalize")...).Output(t), talking.reports(""))
		})
	}
	testjob.Parallel(t, "what cannot work", func(t *testing.T) {
		const late, both = "MPI_Init MPI_Finalize init report finalize", "init MPI_Init compare MPI_Finalize finalize"
		wantFailure(t, hydra.run(t, pair, withMPI(mpich, late)...), `MPI_Finalize has closed .*call shmem_init before it`)
		wantFailure(t, mpirun.run(t, pair, withMPI(openMPI, late)...), `MPI_Finalize has closed .*call shmem_init before it`)
		wantFailure(t, mpirun.run(t, pair, withMPI(mpich, both)...), `uses MPICH.*start it with mpiexec.hydra`)
		wantFailure(t, hydra.run(t, pair, withMPI(openMPI, both)...), `uses Open MPI.*start it with Open MPI's mpirun`)
	})
}

// oshrunWith runs oshrun, after the given words.
func oshrunWith(t *testing.T, before string, args ...string) testjob.Result {
	t.Helper()
	words := slices.Concat(strings.Fields(before), []string{testjob.Tool(t, "oshrun")}, args)
	return start(t, exec.Command(words[0], words[1:]...)).Wait()
}

var bothHere = layout{hosts: []string{"alpha"}, each: 2}

func TestMPIGetsItsLauncher(t *testing.T) {
	t.Parallel()
	// make test-cluster installs Open MPI 5, whose mpirun is not on PATH.
	openMPI5, err := filepath.Abs("../../build/openmpi5/bin/mpicc")
	if err != nil {
		t.Fatal(err)
	}
	for name, compiler := range map[string]string{"MPICH": "mpicc.mpich", "Open MPI 4": "mpicc.openmpi", "Open MPI 5": openMPI5} {
		testjob.Parallel(t, name, func(t *testing.T) {
			testjob.Need(t, compiler)
			program := mpiProgram(t, compiler)
			wrapped := func(steps string) []string { return append([]string{"env"}, withMPI(program, steps)...) }
			both := wrapped("init MPI_Init compare report finalize MPI_Finalize")

			// An allocation elsewhere does not draw the job away from this host.
			parts := slices.Concat([]string{"-np", "1"}, both, []string{":", "-np", "1"}, both)
			wantLines(t, oshrunWith(t, "salloc --quiet -w beta", parts...).Output(t), bothHere.reports(""))
			wantLines(t, oshrunWith(t, "", append([]string{"-H", "alpha,beta", "--bind-to", "socket"}, both...)...).Output(t), pair.reports(""))
			wantLines(t, oshrunWith(t, "", append([]string{"-np", "2"}, wrapped("init report finalize")...)...).Output(t), bothHere.reports(""))
		})
	}
}

func TestMPIThatSeesAnotherJob(t *testing.T) {
	t.Parallel()
	line := regexp.MustCompile(`\Ashmem: PE \d: this program uses MPI.* sees a job of 1, not of 2; start it with .*\n\z`)
	wantLine := func(t *testing.T, r testjob.Result, reports []string) {
		t.Helper()
		if r.Status != 1 || !line.MatchString(r.Stderr) || len(strings.Fields(r.Stdout)) != len(strings.Fields(strings.Join(reports, " "))) {
			t.Errorf("want status 1, one line, and the reports %q, got %v", reports, r)
		}
	}
	run := func(t *testing.T, program, steps string) testjob.Result {
		t.Helper()
		return oshrunWith(t, "", "-np", "2", "sh", "-c", "exec env "+strings.Join(withMPI(program, steps), " "))
	}
	t.Run("behind a shell", func(t *testing.T) {
		wantLine(t, run(t, mpiProgram(t, "mpicc.mpich"), "init report MPI_Init finalize MPI_Finalize"), nil)
	})
	t.Run("started unforeseen", func(t *testing.T) {
		program := mpiProgram(t, "mpicc.mpich", "-DHIDDEN")
		wantLine(t, run(t, program, "MPI_Init init report finalize MPI_Finalize"), nil)
		wantLine(t, run(t, program, "init report MPI_Init MPI_Finalize finalize"), bothHere.reports(""))
		wantLine(t, run(t, program, "init report finalize MPI_Init MPI_Finalize"), bothHere.reports(""))
		wantLines(t, run(t, program, "init report finalize").Output(t), bothHere.reports(""))
		wantLines(t, mpirun.run(t, pair, withMPI(program, "init report finalize")...).Output(t), pair.reports(""))
	})
	t.Run("linked statically", func(t *testing.T) {
		libraries := strings.Fields(testjob.Do(t, "pkg-config", "--static", "--cflags", "--libs", "mpich"))
		libraries[slices.Index(libraries, "-lmpich")] = "-l:libmpich.a"
		program := mpiProgram(t, "cc", append(libraries, "-lhwloc", "-lucp", "-lucs", "-lm")...)
		wantLine(t, run(t, program, "MPI_Init init report finalize MPI_Finalize"), nil)
	})
}
