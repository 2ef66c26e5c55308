package trace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

const (
	goStart = "setup Init, memory Alloc, "
	cStart  = "setup shmem_init, "
)

var (
	shmemCalls = goStart + "memory Alloc, memory Alloc, memory NewLock, " + strings.Repeat("get At +1 8B, put Set +1 8B, ", 3) + `
		put Put +1 80B, get Get +1 40B, put PutStrided +1 32B, get GetBlocks +1 48B, get GetNBI +1 16B, sync Quiet, sync Fence,
		put PutSignal +1 24B, wait WaitUntil, wait TestAny, atomic FetchAdd +1 8B, atomic StoreRelease +1 8B, atomic FetchAddVolatile +1 4B,
		lock Lock, atomic Xor +1 8B, lock Unlock, sync Barrier, team SplitStrided, atomic Inc +1 8B, collective Reduce 80B, team Destroy, memory Free, setup Finalize`
	upcCalls = goStart + `memory upc.Alloc, collective upc.NewDomain, get upc.At +1 8B, put upc.Set +1 8B, put upc.Put +1 24B, get upc.Get 96B,
		get upc.Copy +1 8B, put upc.Copy +1 16B,
		atomic upc.Relaxed +1 8B, atomic upc.Strict +1 8B, atomic upc.RelaxedAt +1 8B, collective upc.Reduce, memory upc.Free, setup Finalize`
	cCalls = cStart + strings.Repeat("get shmem_long_g +1 8B, put shmem_long_p +1 8B, ", 3) + `
		put shmem_long_put +1 80B, get shmem_getmem +1 5B, put shmem_ibput32 +1 24B, put shmem_long_put_signal +1 24B,
		wait shmem_signal_wait_until, wait shmem_signal_fetch, sync shmem_quiet, lock shmem_set_lock, lock shmem_clear_lock, sync shmem_barrier_all,
		team shmem_team_split_strided, team shmem_team_create_ctx, atomic shmem_ctx_long_atomic_fetch_inc +1 8B,
		collective shmem_long_sum_reduce 80B, memory shmem_malloc, memory shmem_free,
		collective upc_all_atomicdomain_alloc, atomic upc_atomic_relaxed +1 8B, setup shmem_finalize`
)

func TestKnownTraffic(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		program        func(*testing.T) string
		scenario, want string
	}{
		"shmem": {goProgram, "shmem", shmemCalls}, "upc": {goProgram, "upc", upcCalls}, "C": {cProgram, "shmem", cCalls},
	} {
		for _, flag := range []string{"--virtual-hosts=1", "--virtual-hosts=2", "--chaos=1"} {
			t.Run(name+flag, func(t *testing.T) {
				cmd, path := launched(t, 3, flag, c.program(t), c.scenario)
				if r := testjob.Exec(t, cmd); r.Status != 0 {
					t.Fatal(r)
				}
				read(t, path).wantOfAll(t, 3, c.want)
			})
		}
		if name == "upc" {
			continue
		}
		t.Run(name+" with no launcher", func(t *testing.T) {
			cmd, path := byVariable(t, c.program(t), c.scenario)
			if err := cmd.Run(); err != nil { // which waits for the program alone
				t.Fatal(err)
			}
			read(t, path).wantOfAll(t, 1, strings.ReplaceAll(c.want, "+1", "+0"))
		})
		t.Run(name+" on two of Hydra's hosts", func(t *testing.T) {
			testjob.Need(t, "mpiexec.hydra")
			cmd, path := byVariable(t, "mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1:2,127.0.0.2:1", "-n", "3", c.program(t), c.scenario)
			cmd.Env = append(cmd.Env, "FARSIDE_NETWORK=lo")
			testjob.Exec(t, cmd).Output(t)
			first, second := read(t, path), read(t, strings.TrimSuffix(path, "json")+"pe2.json")
			first.calls[2] = append(first.calls[2], second.calls[2]...)
			first.wantOfAll(t, 3, c.want)
		})
	}
}

func TestKnownTrafficInJava(t *testing.T) {
	t.Parallel()
	cmd, path := launched(t, 2, append([]string{"--virtual-hosts=2"}, testjob.Java(t, "testdata/Program.java")...)...)
	testjob.Exec(t, cmd).Output(t)
	l := read(t, path)
	l.wantGiven(t, 0, "[[1 1 24 2]]") // collectLong first adds up the counts
	l.wantOfAll(t, 2, `setup startPEs, memory zeroed, memory zeroed, put putLong +1 8B, put putLong +0 8B, get getLong +1 8B,
		put putLong +1 1600000B, get getInt +0 20B, put putSignalLong +1 24B, wait waitUntilLong, atomic fAddLong +1 8B, sync quiet,
		sync barrierAll, team splitStrided, sync barrier, collective collectLong 16B, memory free`)
}

func TestVariableUnderOwnLauncher(t *testing.T) {
	t.Parallel()
	cmd, path := byVariable(t, testjob.Tool(t, "oshrun"), "-np", "3", goProgram(t), "upc")
	testjob.Exec(t, cmd).Output(t)
	read(t, path).wantOfAll(t, 3, upcCalls)
}

// The calls are more than a track holds.
func TestNoCallIsLost(t *testing.T) {
	t.Parallel()
	const threads, calls = 3, 40000
	for name, program := range map[string]func(*testing.T) string{"Set": goProgram, "shmem_long_p": cProgram} {
		t.Run(name, func(t *testing.T) {
			cmd, path := launched(t, 1, program(t), "flood", strconv.Itoa(threads), strconv.Itoa(calls))
			testjob.Exec(t, cmd).Output(t)
			count := 0
			for _, e := range read(t, path).calls[0] {
				if e.Name == name && *e.Args.Bytes == 8 {
					count++
				}
			}
			if count != threads*calls {
				t.Errorf("the trace has %d calls of %s, and there were %d", count, name, threads*calls)
			}
		})
	}
}

func TestFailedJobs(t *testing.T) {
	t.Parallel()
	for _, f := range []struct {
		program        func(*testing.T) string
		scenario, want string
	}{
		{goProgram, "killed", goStart + "put Set +0 8B, wait WaitUntilContext unfinished"},
		{cProgram, "crash", cStart + "put shmem_long_put +0 80B unfinished"},
		{cProgram, "exit", cStart + "setup shmem_global_exit unfinished"},
	} {
		t.Run(f.scenario, func(t *testing.T) {
			alone, alonePath := byVariable(t, f.program(t), f.scenario)
			supervised, supervisedPath := launched(t, 1, f.program(t), f.scenario)
			for path, cmd := range map[string]*exec.Cmd{alonePath: alone, supervisedPath: supervised} {
				if r := testjob.Exec(t, cmd); r.Status == 0 {
					t.Errorf("%v: want a failure, got %v", cmd, r)
				}
				read(t, path).wantOfAll(t, 1, f.want)
			}
		})
	}

	cmd, path := launched(t, 2, goProgram(t), "mismatch")
	testjob.Exec(t, cmd).WantFailure(t, `shmem: PE \d: Reduce: .*\(main.go:\d+\)`)
	read(t, path).wantCalls(t, 1, 2, goStart+"collective Reduce 16B unfinished")
}

func TestInterruptedJobs(t *testing.T) {
	t.Parallel()
	program := cProgram(t)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		cmd, path := launched(t, 2, program, "stuck")
		job := testjob.Start(t, cmd)
		awaitCall(t, path, 1, "shmem_finalize")
		if err := cmd.Process.Signal(sig); err != nil {
			t.Fatal(err)
		}
		job.Wait()
		read(t, path).wantCalls(t, 1, 2, cStart+"setup shmem_finalize unfinished")
	}
}

func TestCallsThatAreMissedAreReported(t *testing.T) {
	t.Parallel()
	cmd, path := launched(t, 1, cProgram(t), "handler")
	job := testjob.Start(t, cmd)
	awaitCall(t, path, 0, "shmem_signal_wait_until")
	if err := cmd.Process.Signal(syscall.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	job.Wait().WantFailure(t, `farside: the trace ".*" is incomplete: it lacks 1 of the calls, made by signal handlers .*`)
	if l, err := parse(path); err != nil || l.complete {
		t.Errorf("complete: %t, error: %v", l.complete, err)
	}
}

// The disk holds more than a full track, which a launcher on a busy machine takes in one piece.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	testjob.Need(t, testjob.MountNamespace, "mount")
	const script = `mount -t tmpfs -o size=4m none "$0" && "$1" run -n 1 --trace "$0/out.json" "$2" flood 1 400000; status=$?; cp "$0/out.json" "$3"; exit $status`
	kept := filepath.Join(t.TempDir(), "out.json")
	cmd := exec.Command("unshare", "-rm", "sh", "-c", script, t.TempDir(), testjob.Launcher(t), goProgram(t), kept)
	testjob.Exec(t, cmd).WantFailure(t, `farside: the trace ".*" is incomplete: no space left on device`)
	if l, err := parse(kept); err != nil || l.complete || len(l.calls[0]) < 12000 { // a third of the disk
		t.Errorf("%d calls, complete: %t, error: %v", len(l.calls[0]), l.complete, err)
	}
}

func TestFileThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	program, folder := goProgram(t), t.TempDir()
	for path, cause := range map[string]string{folder: "it is not a regular file", filepath.Join(folder, "no", "out.json"): "no such file or directory"} {
		cmd := exec.Command(testjob.Launcher(t), "run", "--trace", path, program, "upc")
		testjob.Exec(t, cmd).WantFailure(t, `farside: cannot write the trace ".*": `+cause)
		cmd = exec.Command(program, "upc")
		cmd.Env = append(os.Environ(), "FARSIDE_TRACE="+path)
		testjob.Exec(t, cmd).WantFailure(t, `shmem: .*Init: cannot write the trace ".*": `+cause)
	}
}
