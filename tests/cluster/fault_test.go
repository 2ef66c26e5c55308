//go:build cluster

package cluster

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestGlobalExit(t *testing.T) {
	t.Parallel()
	for language, program := range map[string][]string{"Go": {goProgram(t)}, "C": {cProgram(t), "init"}} {
		for _, l := range launchers {
			for _, status := range []int{0, 7} {
				testjob.Parallel(t, fmt.Sprint(language, "/", l.id, "/", status), func(t *testing.T) {
					r := l.run(t, block, append(program[:len(program):len(program)], "exit", strconv.Itoa(status))...)
					if r.Status != status || r.Stdout != "leaving\n" {
						t.Errorf("want status %d and the PE's last words, got %v", status, r)
					}
				})
			}
		}
	}
}

func TestMisuseIsReportedAtTheCaller(t *testing.T) {
	underEach(t, func(t *testing.T, l launcher) {
		wantFailure(t, l.run(t, block, goProgram(t), "misuse"), `shmem: PE 3: Put: range \[6:10\] is outside`)
	})
}

func TestKilledPEEndsTheJob(t *testing.T) {
	underEach(t, func(t *testing.T, l launcher) {
		for _, victim := range []int{2, 3} { // the first on its host, and another
			j := hold(t, l, block)
			j.signal(victim, syscall.SIGKILL)
			j.awaitDeath(time.Now().Add(5 * time.Second))
			// A launcher may stop the others before they can speak. It then names the PE or its host.
			named := regexp.MustCompile(fmt.Sprintf(`PE %d\b|rank %[1]d\b|RUNNING AT beta`, victim))
			if r := j.Wait(); r.Status == 0 || !named.MatchString(r.Stderr+r.Stdout) {
				t.Errorf("want a failure that names PE %d, got %v", victim, r)
			}
		}
	})
}

func TestStoppedPEDoesNotEndTheJob(t *testing.T) {
	t.Parallel()
	var jobs []heldJob
	for _, l := range launchers {
		jobs = append(jobs, hold(t, l, block))
	}
	for _, j := range jobs {
		j.signal(2, syscall.SIGSTOP)
	}
	time.Sleep(6 * time.Second) // longer than a dead PE may go unnoticed
	for _, j := range jobs {
		j.signal(2, syscall.SIGCONT)
		j.release()
	}
}

// drop has a host lose the packets that match, both ways, until the test ends.
func drop(t *testing.T, host, incoming, outgoing string) {
	t.Helper()
	on(t, host, fmt.Sprintf(`nft 'table inet cut {
		chain in { type filter hook input priority 0; %s drop; }
		chain out { type filter hook output priority 0; %s drop; }
	}'`, incoming, outgoing))
	t.Cleanup(func() { on(t, host, "nft delete table inet cut") })
}

// This test runs alone, and its jobs share one wait.
func TestCutLinkEndsTheJob(t *testing.T) {
	var jobs []heldJob
	for _, l := range launchers {
		jobs = append(jobs, hold(t, l, block, "FARSIDE_NETWORK=eth1"))
	}
	// Here the launcher loses the host too, so each side must end by itself.
	isolated := hold(t, hydra, layout{hosts: []string{"alpha", "gamma"}, each: 2})
	// Here only large packets are lost. Each PE's shell outlives it, so the launcher does not end the other.
	const outlive = `"$0" hold; sleep 60`
	choked := awaitHold(t, mpirun.command(pair, "FARSIDE_NETWORK=eth0", "HOLD_LOUDLY=1", "sh", "-c", outlive, goProgram(t)), pair)

	ownLaunchers := holdForACut(t)

	deadline := time.Now().Add(30 * time.Second)
	port := regexp.MustCompile(`192\.0\.2\.1]?:(\d+)`).FindStringSubmatch(strings.Join(choked.sockets(pair, 0, ""), ""))[1]
	drop(t, "alpha", "meta length > 1400 tcp dport "+port, "meta length > 1400 tcp sport "+port)
	drop(t, "beta", "iifname eth1", "oifname eth1")
	drop(t, "gamma", "iifname != lo", "oifname != lo")
	for _, j := range jobs {
		j.awaitDeath(deadline)
		wantFailure(t, j.Wait(), `PE \d.*PE \d.*(alpha|beta|198\.51\.100\.[12])`)
	}
	isolated.awaitDeath(deadline)
	choked.awaitDeath(deadline)
	ownLaunchers(deadline)
}

func TestUnreachablePeerFailsAtStart(t *testing.T) {
	t.Parallel()
	r := hydra.run(t, pair, "FARSIDE_NETWORK=spare0", goProgram(t), "hold")
	wantFailure(t, r, `PE \d.*203\.0\.113\.[12]`)
	if strings.Contains(r.Stdout, "is process") {
		t.Errorf("the program got past its start: %v", r)
	}
}

func TestOnePEThatCannotStartEndsTheJob(t *testing.T) {
	underEach(t, func(t *testing.T, l launcher) {
		const script = `case $PMI_RANK$PMIX_RANK in 3) export FARSIDE_NETWORK=eth9; esac; exec "$0" report`
		wantFailure(t, l.run(t, block, "sh", "-c", script, goProgram(t)), `PE 3.*FARSIDE_NETWORK="eth9" matches none`)
	})
}

func TestMismatchedVersionsFailAtStart(t *testing.T) {
	t.Parallel()
	source, err := filepath.Abs("../../internal/base/env/version.go")
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(source)
	if err != nil {
		t.Fatal(err)
	}
	version := regexp.MustCompile(`developmentVersion += "(.*)"`).FindStringSubmatch(string(text))[1]
	changed := testjob.WriteFile(t.TempDir()+"/version.go", strings.Replace(string(text), version, "9.9.9", 1))
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{source: changed}}) // strings always encode
	other := goVariant(t, "CGO_ENABLED=1", "-overlay", testjob.WriteFile(t.TempDir()+"/overlay.json", string(overlay)))

	for _, hosts := range []string{"alpha,beta", "alpha:2"} {
		r := start(t, exec.Command("mpiexec.hydra", "-hosts", hosts, "-n", "1", goProgram(t), "report", ":", "-n", "1", other, "report")).Wait()
		wantFailure(t, r, fmt.Sprintf(`9\.9\.9.*%s|%[1]s.*9\.9\.9`, regexp.QuoteMeta(version)))
	}
}
