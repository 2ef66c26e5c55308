package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first job's kills")
	duration  = flag.Duration("for", 0, "go on killing for this long in each layout")
)

const (
	testWalkers, testSteps, testEvery = 301, 1200, 100

	killsInJob = 8
	patience   = time.Minute
	savedName  = "walk.saved"
	draftName  = ".farside-save-"
)

// A moment is what a PE does when it is killed.
type moment string

const (
	anyTime moment = "elsewhere"
	inSave  moment = "in Save"
	inLoad  moment = "in Load"
)

type layout struct {
	name       string
	nodes, pes int // each node has that many PEs
	flags      []string
}

func TestSurvivesKills(t *testing.T) {
	if len(testjob.LauncherFlags()) > 0 && *duration == 0 {
		t.Skip("takes -launcher only with -for")
	}
	want := model(testWalkers, testSteps)
	for _, l := range []layout{{"one host", 1, 3, nil}, {"virtual hosts", 1, 4, []string{"--virtual-hosts=2"}}, {"joined", 3, 2, nil}} {
		t.Run(l.name, func(t *testing.T) {
			needed, kills := []string{"a PE elsewhere", "a PE in Save", "a PE in Load"}, map[string]int{}
			if l.nodes > 1 {
				needed = append(needed, "node 0", "another node")
			}
			testjob.Launcher(t) // both are built before the clock starts
			testjob.Build(t, ".")
			end := time.Now().Add(*duration)
			for seed := *firstSeed; len(needed) > 0 || time.Now().Before(end); seed++ {
				if time.Since(end) > patience {
					t.Fatalf("no kill has hit %q, but only %v", needed, kills)
				}
				if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { newTrial(t, l, seed).run(kills, want) }) {
					return
				}
				needed = slices.DeleteFunc(needed, func(kind string) bool { return kills[kind] > 0 })
			}
			t.Log("killed:", kills)
		})
	}
}

// A trial is one job, from its first start to its answer. The seed picks the victims and the delays, but the scheduler has its say too.
type trial struct {
	layout
	t              *testing.T
	random         *rand.Rand
	folder, others string // of the checkpoint, and of the lists of PEs
	address        string
	events         *os.File // of the checkpoint's folder
	jobs           []*testjob.Job
	results        []testjob.Result // of the nodes that have ended, the killed ones first
}

func newTrial(t *testing.T, l layout, seed uint64) *trial {
	tr := &trial{layout: l, t: t, random: rand.New(rand.NewPCG(seed, 0)), folder: t.TempDir(), others: t.TempDir()}
	fd := must.Get(unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC))
	must.Get(unix.InotifyAddWatch(fd, tr.folder, unix.IN_OPEN))
	tr.events = os.NewFile(uintptr(fd), "events")
	t.Cleanup(func() { tr.events.Close() })
	// Calls on loopback come from 127.0.0.1, so none takes this port while node 0 is down.
	free := must.Get(net.Listen("tcp", "127.0.0.2:0"))
	tr.address = free.Addr().String()
	must.Do(free.Close())
	for node := range l.nodes {
		tr.jobs = append(tr.jobs, tr.start(node))
	}
	return tr
}

func (tr *trial) listOfPEs(node int) string { return filepath.Join(tr.others, strconv.Itoa(node)) }

// mark is on all of a node's processes.
func (tr *trial) mark(node int) testjob.Mark {
	return testjob.Mark("WALKERS=" + tr.listOfPEs(node) + ".")
}

func (tr *trial) start(node int) *testjob.Job {
	line := append([]string{"--restarts=100"}, tr.flags...)
	if tr.nodes > 1 {
		line = append(line, "--join", tr.address, "--nodes", strconv.Itoa(tr.nodes), "--node", strconv.Itoa(node))
	}
	line = append(line, must.Get(exec.LookPath("sh")), "-c", `echo $$ >>"$0" && exec "$@"`, tr.listOfPEs(node),
		testjob.Build(tr.t, "."), "-checkpoint", filepath.Join(tr.folder, savedName),
		"-walkers", strconv.Itoa(testWalkers), "-steps", strconv.Itoa(testSteps), "-every", strconv.Itoa(testEvery))
	cmd := testjob.Command(tr.t, tr.pes, line...)
	// With TMPDIR there, the launcher's own leftovers show too.
	cmd.Env = append(cmd.Environ(), "FARSIDE_SECRET=sixteen bytes or more", "FARSIDE_NETWORK=lo", "TMPDIR="+tr.folder, string(tr.mark(node)))
	job := testjob.Start(tr.t, cmd)
	job.Grace = patience
	return job
}

func (tr *trial) run(kills map[string]int, want string) {
	for range killsInJob {
		tr.await([]moment{anyTime, inSave, inLoad, inLoad}[tr.random.IntN(4)])
		node, isWhole := tr.random.IntN(tr.nodes), tr.nodes > 1 && tr.random.IntN(2) == 0
		if kind := tr.kill(node, isWhole); kind != "" {
			kills[kind]++
		}
	}
	if !tr.finish() {
		tr.t.Fatalf("the job has failed or hung\n%v", tr.results)
	}
	answers := ""
	for _, r := range tr.results {
		answers += r.Stdout
	}
	// A job that is killed just after its answer gives it again.
	if answers == "" || strings.ReplaceAll(answers, want, "") != "" {
		tr.t.Errorf("want %q, got %v", want, tr.results)
	}
	for _, entry := range must.Get(os.ReadDir(tr.folder)) {
		if entry.Name() != savedName {
			tr.t.Errorf("%s is left over", entry.Name())
		}
	}
}

// finish waits for all nodes, and reports whether they have succeeded.
func (tr *trial) finish() bool {
	deadline, ok := time.Now().Add(patience), true
	for node, job := range tr.jobs {
		if !testjob.ExitsBy(job.Cmd.Process.Pid, deadline) {
			tr.mark(node).Kill()
		}
		got := job.Wait()
		tr.results, ok = append(tr.results, got), ok && got.Status == 0
	}
	return ok
}

// await returns shortly after a PE has opened the moment's file, or when the job is over.
// It lets some Saves pass, so that the job gets on. If no Load is due, a Save that has a checkpoint to replace will do.
func (tr *trial) await(m moment) {
	delay, buffer := time.Duration(tr.random.IntN(1000))*time.Microsecond, make([]byte, 1<<16)
	if m == anyTime {
		time.Sleep(60 * delay)
		return
	}
	must.Do(tr.events.SetReadDeadline(time.Now().Add(time.Millisecond)))
	_, _ = tr.events.Read(buffer) // drops old events, if there are any
	for deadline := time.Now().Add(patience); !testjob.ExitsBy(tr.jobs[0].Cmd.Process.Pid, time.Now()); {
		if time.Now().After(deadline) {
			tr.finish()
			tr.t.Fatalf("the job has hung\n%v", tr.results)
		}
		must.Do(tr.events.SetReadDeadline(time.Now().Add(20 * time.Millisecond)))
		n, err := tr.events.Read(buffer)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			must.Do(err)
		}
		if m == inLoad && bytes.Contains(buffer[:n], []byte(savedName)) {
			brief := unix.NsecToTimespec(delay.Nanoseconds())
			_ = unix.Nanosleep(&brief, nil) // time.Sleep would take a whole millisecond, and Load takes hardly more
			return
		}
		_, noCheckpoint := os.Stat(filepath.Join(tr.folder, savedName))
		if bytes.Contains(buffer[:n], []byte(draftName)) && (m == inSave || noCheckpoint == nil) && tr.random.IntN(3) == 0 {
			time.Sleep(time.Duration(1+tr.random.IntN(8)) * delay)
			return
		}
	}
}

// kill kills one of a node's PEs, or the whole node, and says what it has hit. It does nothing if the PE is gone.
func (tr *trial) kill(node int, isWhole bool) string {
	pe := tr.stopPE(node)
	if pe == nil {
		return ""
	}
	defer func() { _ = pe.Release() }()
	if !tr.hasStopped(pe.Pid) {
		return ""
	}
	if !isWhole {
		m := tr.momentOf(pe.Pid)
		_ = pe.Kill() // the launcher may have been quicker
		return "a PE " + string(m)
	}
	// The stopped PE keeps the job from ending, after which the node's successor would find nobody to join.
	must.Do(tr.jobs[node].Cmd.Process.Kill())
	if tr.random.IntN(2) == 0 { // as when a container goes; otherwise the rest must notice by themselves
		tr.mark(node).Kill()
	}
	tr.results = append(tr.results, tr.jobs[node].Wait())
	tr.jobs[node] = tr.start(node)
	if node == 0 {
		return "node 0"
	}
	return "another node"
}

// stopPE stops one of the node's latest PEs, so that it stays at what it does.
func (tr *trial) stopPE(node int) *os.Process {
	list, _ := os.ReadFile(tr.listOfPEs(node)) // missing until the first PE starts
	pids := strings.Fields(string(list))
	i := len(pids) - 1 - tr.random.IntN(tr.pes)
	if i < 0 {
		return nil
	}
	pe := must.Get(os.FindProcess(must.Get(strconv.Atoi(pids[i]))))
	line, _ := os.ReadFile("/proc/" + pids[i] + "/cmdline") // the number may be another process's by now
	if !bytes.Contains(line, []byte(tr.folder)) || pe.Signal(syscall.SIGSTOP) != nil {
		_ = pe.Release()
		return nil
	}
	return pe
}

func (tr *trial) hasStopped(pid int) bool {
	for deadline := time.Now().Add(patience); !testjob.ExitsBy(pid, time.Now().Add(1500*time.Microsecond)); {
		if status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)); bytes.Contains(status, []byte("State:\tT")) {
			return true
		}
		if time.Now().After(deadline) {
			tr.t.Fatalf("process %d does not stop", pid)
		}
	}
	return false
}

// momentOf goes by the files that a PE has open.
func (tr *trial) momentOf(pid int) moment {
	for _, link := range must.Get(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		switch path, _ := os.Readlink(link); {
		case strings.HasPrefix(filepath.Base(path), draftName):
			return inSave
		case filepath.Base(path) == savedName:
			return inLoad
		}
	}
	return anyTime
}
