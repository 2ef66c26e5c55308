package tests

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

var blockingCalls = strings.Fields(`Init Finalize Barrier Sync Alloc Resize Free SplitStrided Split2D Destroy
	Broadcast Collect FixedCollect Gather AllToAll Exchange Reduce ReduceValue ReduceFunc InclusiveScan ExclusiveScan StartReduce
	Lock TryLock WaitUntil WaitUntilAll WaitUntilAny WaitUntilSome WaitUntilAllVector WaitUntilAnyVector
	WaitUntilSomeVector WaitUntilContext Test`)

// polls reports whether the call never blocks, and is made in a loop.
func polls(call string) bool { return call == "Test" || call == "TryLock" }

func forEachCall(t *testing.T, test func(t *testing.T, call string), except ...string) {
	t.Parallel()
	for _, call := range blockingCalls {
		if !slices.Contains(except, call) {
			testjob.Parallel(t, call, func(t *testing.T) { test(t, call) })
		}
	}
}

func TestKilledInsideCall(t *testing.T) {
	forEachCall(t, func(t *testing.T, call string) {
		want := "farside: PE 1 was killed by SIGKILL"
		if !polls(call) {
			want += " in " + call
		} else if testjob.OverHosts() {
			want += "( in TryLock)?" // which waits for the lock's home
		}
		r := stage(t, "block-alone", call).signal(1, syscall.SIGKILL).Wait()
		r.WantFailure(t, want)
		if r.Status != 128+9 {
			t.Errorf("got status %d", r.Status)
		}
	})
}

func TestKilledWhileOthersBlock(t *testing.T) {
	forEachCall(t, func(t *testing.T, call string) {
		stage(t, "leave-while-others-block", call, "join").signal(1, syscall.SIGKILL).Wait().
			WantFailure(t, `farside: PE 1 was killed by SIGKILL while PE [02] waited in `+call)
	})
}

func TestExitWithZeroWhileOthersBlock(t *testing.T) {
	forEachCall(t, func(t *testing.T, call string) {
		stage(t, "leave-while-others-block", call, "os.Exit").signal(1, cue).Wait().
			WantFailure(t, `shmem: PE [02]: `+call+`: PE 1 exited without .*`)
	})
}

func TestReturnWhileOthersBlock(t *testing.T) {
	// To return is to call Finalize. A PE that polls may yet give up, and a timer may end a wait.
	except := slices.DeleteFunc(slices.Clone(blockingCalls), func(call string) bool { return !polls(call) && !strings.HasPrefix(call, "Wait") })
	forEachCall(t, func(t *testing.T, call string) {
		want := fmt.Sprintf(`shmem: PE [02]: %s: .*(PE 1 finalized|Finalize on PE 1).*|`+
			`shmem: PE 1: Finalize: collective calls differ: Finalize here, \w+ on PE [02].*`, call)
		stage(t, "leave-while-others-block", call, "return").signal(1, cue).Wait().WantFailure(t, want)
	}, append(except, "Init", "Finalize")...)
}

func TestPanicWhileOthersBlock(t *testing.T) {
	t.Parallel()
	r := stage(t, "leave-while-others-block", "Barrier", "panic").signal(1, cue).Wait()
	want := regexp.MustCompile(`(?s)^shmem: PE 1: panic: out of luck \(blocking.go:\d+\)\n\npanic\(.*main\.leaveWhileOthersBlock`)
	if r.Status != 2 || !want.MatchString(r.Stderr) || strings.Count(r.Stderr, "shmem: ") != 1 {
		t.Errorf("want status 2, and one message with its stack; got %v", r)
	}
}

func TestExitEndsTheJob(t *testing.T) {
	t.Parallel()
	for _, status := range []int{0, 7} {
		how := fmt.Sprintf("Exit(%d)", status)
		for _, call := range []string{"Barrier", "Finalize", "Lock", "WaitUntil", "WaitUntilContext", "Test"} {
			testjob.Parallel(t, how+"/"+call, func(t *testing.T) {
				r := stage(t, "leave-while-others-block", call, how).signal(1, cue).Wait()
				if r.Status != status || r.Stderr != "" || strings.Contains(r.Stdout, "done") {
					t.Errorf("got %v", r)
				}
			})
		}
		testjob.Parallel(t, how+"/computing", func(t *testing.T) {
			r := testjob.Run(t, 2, program(t), "exit-amid-work", fmt.Sprint(status))
			if r.Status != status || r.Stderr != "" || r.Stdout != "working\nworking\n" {
				t.Errorf("got %v", r)
			}
		})
	}
}

// The sleeps here are the subject: they outlast the time in which a dead PE is reported.
func TestSlowIsNotDead(t *testing.T) {
	t.Parallel()
	const delay = 3500 * time.Millisecond
	for _, call := range []string{"Init", "Barrier", "Lock", "WaitUntil", "Finalize"} {
		testjob.Parallel(t, call, func(t *testing.T) {
			slow, stopped := stage(t, "leave-while-others-block", call, "join"), stage(t, "leave-while-others-block", call, "join")
			// PE 0 is stopped inside the call, so its wait seems to go on after PE 1 has come.
			stopped.signal(0, syscall.SIGSTOP).signal(1, syscall.SIGSTOP)
			before := cpuTime(t, slow.pids[0])
			time.Sleep(delay / 2)
			stopped.signal(1, syscall.SIGCONT).signal(1, cue)
			time.Sleep(delay / 2)
			if used := cpuTime(t, slow.pids[0]) - before; used > delay/10 {
				t.Errorf("waiting for %v took %v of CPU time", delay, used)
			}
			for _, j := range []stagedJob{slow.signal(1, cue), stopped.signal(0, syscall.SIGCONT)} {
				if got := j.Wait().Output(t); !strings.HasSuffix(got, "done\n") {
					t.Errorf("got %q", got)
				}
			}
		})
	}
}

// cpuTime adds up utime and stime, which proc(5) gives in hundredths of a second.
func cpuTime(t *testing.T, pid int) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		t.Fatal(err)
	}
	var user, system time.Duration
	if _, err := fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system); err != nil {
		t.Fatal(err)
	}
	return (user + system) * 10 * time.Millisecond
}

func TestWaitEndedByItsOwnPE(t *testing.T) {
	t.Parallel()
	for _, by := range []string{"goroutine", "timer", "lock"} {
		for _, othersIn := range []string{"Barrier", "Finalize"} {
			testjob.Parallel(t, by+"/"+othersIn, func(t *testing.T) {
				wantOutput(t, testjob.Run(t, 3, program(t), "woken-from-within", by, othersIn), "done\n")
			})
		}
	}
}
