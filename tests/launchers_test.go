package tests

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func clusterProgram(t *testing.T) string { return testjob.Build(t, "./cluster/program") }

// A standIn is a launcher that speaks PMI-1 to tasks on this host.
type standIn struct {
	size    int
	mapping string // its reply to the request for PMI_process_mapping

	mu      sync.Mutex
	values  map[string]string
	waiting []*os.File // in the barrier
	gets    int
}

func (s *standIn) start(t *testing.T, words ...string) (tasks []*testjob.Job) {
	s.values = map[string]string{}
	for rank := range s.size {
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
		if err != nil {
			t.Fatal(err)
		}
		theirs := os.NewFile(uintptr(pair[0]), "task")
		cmd := exec.Command(words[0], words[1:]...)
		cmd.ExtraFiles = []*os.File{theirs}
		cmd.Env = append(os.Environ(), "PMI_FD=3", fmt.Sprint("PMI_RANK=", rank), fmt.Sprint("PMI_SIZE=", s.size))
		tasks = append(tasks, testjob.Start(t, cmd))
		_ = theirs.Close()
		go s.serve(os.NewFile(uintptr(pair[1]), "launcher"))
	}
	return tasks
}

func (s *standIn) serve(task *os.File) {
	defer task.Close()
	for lines := bufio.NewScanner(task); lines.Scan(); {
		request := map[string]string{}
		for word := range strings.FieldsSeq(lines.Text()) {
			key, value, _ := strings.Cut(word, "=")
			request[key] = value
		}
		s.answer(task, request)
	}
}

func (s *standIn) answer(task *os.File, request map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch request["cmd"] {
	case "init":
		fmt.Fprintln(task, "cmd=response_to_init rc=0")
	case "get_my_kvsname":
		fmt.Fprintln(task, "cmd=my_kvsname rc=0 kvsname=same-in-every-job")
	case "put":
		s.values[request["key"]] = request["value"]
		fmt.Fprintln(task, "cmd=put_result rc=0")
	case "get":
		s.gets++
		if request["key"] == "PMI_process_mapping" {
			fmt.Fprintln(task, "cmd=get_result", s.mapping)
		} else {
			fmt.Fprintln(task, "cmd=get_result rc=0 value="+s.values[request["key"]])
		}
	case "barrier_in":
		if s.waiting = append(s.waiting, task); len(s.waiting) == s.size {
			for _, waiter := range s.waiting {
				fmt.Fprintln(waiter, "cmd=barrier_out rc=0")
			}
			s.waiting = nil
		}
	case "finalize":
		fmt.Fprintln(task, "cmd=finalize_ack rc=0")
	}
}

const fluxRefusal = "rc=4"

// These jobs run at once, and must not find each other's PEs.
func TestLauncherThatGivesNoMapping(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]string{
		"Flux":      fluxRefusal,
		"Hydra":     "rc=-1 msg=key_PMI_process_mapping_not_found value=unknown",
		"empty":     "rc=0 value=",
		"cut short": "rc=0 value=(vector,(0,1,2),(1,",
	} {
		testjob.Parallel(t, name, func(t *testing.T) {
			s := &standIn{size: 6, mapping: reply}
			for rank, task := range s.start(t, clusterProgram(t), "report") {
				wantPlace(t, task.Wait(), fmt.Sprint(rank, " of 6"), "[0 1 2 3 4 5]")
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.gets > 4*s.size {
				t.Errorf("%d PEs asked for %d values", s.size, s.gets)
			}
		})
	}
}

func wantPlace(t *testing.T, r testjob.Result, place, neighbours string) {
	t.Helper()
	host, _ := os.Hostname() // the program fails without one
	wantOutput(t, r, fmt.Sprintf("%s on %s with %s\n", place, host, neighbours))
}

func TestOneHostWithNoMappingOpensNoPort(t *testing.T) {
	t.Parallel()
	testjob.Need(t, "ss")
	tasks := (&standIn{size: 3, mapping: fluxRefusal}).start(t, clusterProgram(t), "hold")
	var rank, pid int
	for _, task := range tasks {
		if _, err := fmt.Sscanf(task.ReadLine(), "PE %d is process %d", &rank, &pid); err != nil {
			t.Fatal(err)
		}
		if sockets, err := exec.Command("ss", "-Hantup").Output(); err != nil || strings.Contains(string(sockets), fmt.Sprintf("pid=%d,", pid)) {
			t.Errorf("PE %d is process %d, and ss gives %v and\n%s", rank, pid, err, sockets)
		}
	}
	if err := syscall.Kill(pid, cue); err != nil {
		t.Fatal(err)
	}
	for _, task := range tasks {
		task.Wait().Output(t)
	}
}

func runWith(t *testing.T, variables string, cmd *exec.Cmd) testjob.Result {
	t.Helper()
	cmd.Env = append(cmd.Environ(), strings.Fields(variables)...)
	return testjob.Exec(t, cmd)
}

func TestTasksThatCannotFindEachOther(t *testing.T) {
	t.Parallel()
	for variables, remedy := range map[string]string{
		"PALS_RANKID=1":                                 "mpiexec --pmi=pmix",
		"PALS_RANKID=0 PALS_LOCAL_SIZE=2":               "mpiexec --pmi=pmix",
		"PALS_RANKID=1 PMI_RANK=1 PMI_SIZE=2":           "mpiexec --pmi=pmix",
		"PALS_RANKID=1 SLURM_STEP_NUM_TASKS=2":          "srun --mpi=pmi2",
		"PALS_RANKID=1 FLUX_JOB_SIZE=2":                 "flux run -o pmi=simple",
		"JSM_NAMESPACE_RANK=0 JSM_NAMESPACE_SIZE=2":     "mpirun",
		"ALPS_APP_PE=1":                                 "mpiexec.hydra",
		"MV2_COMM_WORLD_RANK=0 MV2_COMM_WORLD_SIZE=200": "mpiexec.hydra",
		"PMI_RANK=1":                                    "mpiexec.hydra",
	} {
		testjob.Parallel(t, variables, func(t *testing.T) {
			runWith(t, variables, exec.Command(clusterProgram(t), "report")).WantFailure(t, `.* started several tasks .*; .*`+regexp.QuoteMeta(remedy)+`.*`)
			// Each task may start a job with Farside's launcher, whose PEs may have children.
			wantPlace(t, runWith(t, variables, testjob.Command(t, 1, clusterProgram(t), "parent")), "0 of 1", "[0]")
		})
	}
}

func TestChildLeavesAnOuterLauncherAlone(t *testing.T) {
	t.Parallel()
	for _, task := range (&standIn{size: 2}).start(t, testjob.Command(t, 1, clusterProgram(t), "parent").Args...) {
		wantPlace(t, task.Wait(), "0 of 1", "[0]")
	}
}

func TestBatchScriptsAndLoneTasksAreJobsOfOnePE(t *testing.T) {
	t.Parallel()
	for _, variables := range []string{
		"PBS_JOBID=7 PBS_NP=8 PBS_TASKNUM=1", "LSB_JOBID=7 LSB_DJOB_NUMPROC=8", "FLUX_ENCLOSING_ID=f7 PALS_RANKID=0",
		"PALS_RANKID=0 PALS_LOCAL_SIZE=1", "FLUX_JOB_SIZE=1 FLUX_TASK_RANK=0", "JSM_NAMESPACE_SIZE=1", "ALPS_APP_PE=0",
	} {
		wantPlace(t, runWith(t, variables, exec.Command(clusterProgram(t), "report")), "0 of 1", "[0]")
	}
}
