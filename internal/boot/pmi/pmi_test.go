package pmi

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/tools/must"
)

const patience = 10 * time.Second

// setEnvironment replaces the variables of any launcher that runs the tests.
func setEnvironment(t *testing.T, pairs string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "PMI") || strings.HasPrefix(name, "SLURM") || strings.HasPrefix(name, "FLUX") {
			t.Setenv(name, "")
		}
	}
	for _, s := range signs {
		t.Setenv(s.variable, "")
	}
	t.Setenv(takenVariable, "")
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestNoLauncher(t *testing.T) {
	for _, pairs := range []string{"", "SLURM_JOB_ID=1 SLURM_NTASKS=4", "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1"} {
		setEnvironment(t, pairs)
		if launcher, err := Detect(); launcher != nil || err != nil {
			t.Errorf("%s: got %v and %v", pairs, launcher, err)
		}
	}
}

func TestUnusableLauncher(t *testing.T) {
	for pairs, want := range map[string]string{
		"SLURM_STEP_NUM_TASKS=4": "use srun --mpi=pmi2",
		"PMI_PORT=node:1":        "without -pmi-port",
		"PMI_FD=999999":          "PMI_FD=999999 is not an open socket",
		"PMI_SIZE=2":             "neither PMI_FD nor PMIx",
		"OMPI_COMM_WORLD_SIZE=2": "neither PMI_FD nor PMIx",
	} {
		setEnvironment(t, pairs)
		_, err := Detect()
		wantError(t, err, want)
	}
}

// play acts as the launcher of PE 1 of 2. Each line of the script is a request
// that must come, then " -> " and any reply. It returns PMI_FD.
func play(t *testing.T, script ...string) int {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	must.Do(err)
	setEnvironment(t, "PMI_RANK=1 PMI_SIZE=2 PMI_FD="+strconv.Itoa(pair[0]))
	done := make(chan struct{})
	go func() {
		defer close(done)
		pe := newWire(pair[1])
		defer pe.close()
		for line := range strings.Lines(strings.Join(script, "\n")) {
			want, reply, _ := strings.Cut(strings.TrimSpace(line), " -> ")
			if got, err := pe.receive(patience); got != want+"\n" {
				t.Errorf("the launcher got %q and %v, want %q", got, err, want)
				return
			}
			if reply != "" {
				_ = pe.send(reply + "\n") // the PE's side of the test would fail
			}
		}
	}()
	t.Cleanup(func() {
		<-done
		_ = unix.Close(pair[0])
	})
	return pair[0]
}

const (
	initialize = "cmd=init pmi_version=1 pmi_subversion=1 -> cmd=response_to_init rc=0"
	askName    = "cmd=get_my_kvsname -> cmd=my_kvsname kvsname=job"
	put        = "cmd=put kvsname=job key=farside-card-1 value=one -> cmd=put_result rc=0 msg=success"
	barrier    = "cmd=barrier_in -> cmd=barrier_out"
	getCard0   = "cmd=get kvsname=job key=farside-card-0 -> cmd=get_result rc=0 value=zero"
	getCard1   = "cmd=get kvsname=job key=farside-card-1 -> cmd=get_result rc=0 value=one"
	finalize   = "cmd=finalize -> cmd=finalize_ack"
)

func TestConversation(t *testing.T) {
	play(t, initialize, askName, "cmd=get kvsname=job key=PMI_process_mapping -> cmd=get_result rc=0 value=(vector,(0,2,1))",
		put, barrier, getCard0, finalize)
	launcher, err := Detect()
	must.Do(err)
	if got, err := launcher.Neighbours(); !slices.Equal(got, []int{1}) {
		t.Errorf("got the neighbours %v and %v", got, err)
	}
	for _, card := range []string{"", "two words", strings.Repeat("a", MaxCard+1)} {
		wantError(t, launcher.Exchange(card), "base64url")
	}
	must.Do(launcher.Exchange("one"))
	for range 2 { // the launcher is asked once
		if got, err := launcher.Card(0); got != "zero" {
			t.Errorf("got the card %q and %v", got, err)
		}
	}
	_, err = launcher.Card(2)
	wantError(t, err, "no PE 2 in a job of 2")
	if child, err := Detect(); child != nil || err != nil {
		t.Errorf("a child would get %v and %v", child, err)
	}
	must.Do(launcher.Finalize())
	_, err = launcher.Card(1)
	wantError(t, err, "has been closed")
}

func TestFailures(t *testing.T) {
	request, _, _ := strings.Cut(put, " -> ")
	for want, script := range map[string]string{
		`refused with "cmd=put_result rc=-1 msg=duplicate key"`: request + " -> cmd=put_result rc=-1 msg=duplicate key",
		"want the reply put_result":                             request + " -> cmd=barrier_out",
		"is not PMI-1":                                          request + " -> hello",
		"is longer than":                                        request + " -> " + strings.Repeat("x", maxLine),
		"publish this PE's address: it has closed":              request,
		"wait for the other PEs: refused":                       put + "\n" + barrier + " rc=1",
	} {
		t.Run(want, func(t *testing.T) {
			play(t, initialize, askName, script)
			launcher, err := Detect()
			must.Do(err)
			wantError(t, launcher.Exchange("one"), want)
		})
	}
}

// askAsMPI sends a request on PMI_FD, and checks the reply's name.
func askAsMPI(t *testing.T, fd int, request, want string) {
	t.Helper()
	w := newWire(fd)
	must.Do(w.send(request + "\n"))
	line, err := w.receive(patience)
	must.Do(err)
	_, err = parseReply(line, want)
	must.Do(err)
}

func TestMPIThatStartsLaterAndEndsLast(t *testing.T) {
	const spawn = "mcmd=spawn\ntotspawns=2\nspawnssofar=1\nendcmd\nmcmd=spawn\ntotspawns=2\nspawnssofar=2\nendcmd"
	fd := play(t, initialize, askName, put, barrier, getCard0, getCard1, spawn+" -> cmd=spawn_result rc=0", barrier, finalize)
	launcher, err := Detect()
	must.Do(err)
	must.Do(launcher.Exchange("one"))
	askAsMPI(t, fd, "cmd=init pmi_version=1 pmi_subversion=1", "response_to_init")
	askAsMPI(t, fd, spawn, "spawn_result")
	must.Do(launcher.Finalize())
	askAsMPI(t, fd, "cmd=barrier_in", "barrier_out")
	askAsMPI(t, fd, "cmd=finalize", "finalize_ack")
}

func TestMPIThatStartsFirstAndEndsEarly(t *testing.T) {
	fd := play(t, askName, put, barrier, getCard0, getCard1, finalize)
	launcher, err := detect(mpi{version: "MPICH", initialized: true})
	must.Do(err)
	must.Do(launcher.Exchange("one"))
	askAsMPI(t, fd, "cmd=finalize", "finalize_ack")
	must.Do(unix.Shutdown(fd, unix.SHUT_RDWR))
	must.Do(launcher.Finalize())
}
