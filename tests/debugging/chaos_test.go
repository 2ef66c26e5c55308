// Package debugging_test tests --chaos and the hang report with real processes.
package debugging_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) {
	must.Do(os.Unsetenv(env.ChaosVariable)) // each test asks for its own chaos
	testjob.Main(m)
}

func compileCases(t *testing.T) string { return testjob.Compile(t, "oshcc", "-O1", "testdata/cases.c") }

var faultyCases = []string{"no_fence", "signal_overtakes", "no_quiet", "early_reuse", "store_overtakes"}

func TestChaosInC(t *testing.T) {
	t.Parallel()
	program := compileCases(t)
	t.Run("poison", func(t *testing.T) { testjob.Run(t, 2, "--chaos", program, "poison").Output(t) })
	for _, name := range faultyCases {
		for hosts := 1; hosts <= 2; hosts++ {
			if name == "store_overtakes" && hosts == 2 { // which have no pointers to each other
				continue
			}
			t.Run(fmt.Sprint(name, hosts), func(t *testing.T) {
				t.Parallel()
				placement := fmt.Sprint("--virtual-hosts=", hosts)
				testjob.Run(t, 2, placement, "--chaos=1", program, name, "fixed").Output(t)
				if testjob.Run(t, 2, placement, "--chaos=1", program, name).Status != 3 && testjob.Run(t, 2, placement, "--chaos=2", program, name).Status != 3 {
					t.Error("the faulty program passed under two seeds")
				}
			})
		}
	}
}

func TestCheckNamesWhatChaosShows(t *testing.T) {
	t.Parallel()
	program := testjob.Compile(t, "oshcc", "--check", "testdata/cases.c")
	for _, name := range faultyCases {
		testjob.Run(t, 2, program, name, "fixed").Output(t)
		if r := testjob.Run(t, 2, program, name); r.Status != 66 || len(regexp.MustCompile(`(?m)^  PE .*\(cases.c:\d+\)$`).FindAllString(r.Stderr, -1)) != 2 {
			t.Errorf("%s: want one race, got %v", name, r)
		}
	}
}

func TestOnlyAFailingJobPrintsItsSeed(t *testing.T) {
	t.Parallel()
	r := testjob.Run(t, 1, "--chaos", "sh", "-c", "echo $FARSIDE_CHAOS; exit 3")
	want := "farside: PE 0 exited with status 3\nfarside: the job ran with --chaos=" + r.Stdout
	if !regexp.MustCompile(`^\d+\n$`).MatchString(r.Stdout) || r.Stderr != want || r.Status != 3 {
		t.Errorf("got %v", r)
	}
	testjob.Run(t, 1, "--chaos=0", "--timeout=1m", "true").Output(t)
}

func TestBadInputStartsNoPE(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--chaos=x":                    `.*"x".*want a seed from 0 to 18446744073709551615.*`,
		"--chaos 3":                    `farside: a seed is joined to its flag, as in --chaos=3; .*`,
		"--chaos=-1":                   `.*want a seed.*`,
		"--chaos=":                     `.*want a seed.*`,
		"--chaos=18446744073709551616": `.*want a seed.*`,
		"-x FARSIDE_CHAOS=yes":         `farside: FARSIDE_CHAOS="yes": want a seed.*`,
		"--timeout 30":                 `.*"30".*want a positive duration with a unit.*`,
		"--timeout 0s":                 `.*want a positive duration.*`,
		"--timeout -1s":                `.*want a positive duration.*`,
	} {
		r := testjob.Run(t, 1, strings.Fields(flags+" echo started")...)
		r.WantFailure(t, want)
		if r.Status != 2 || r.Stdout != "" {
			t.Errorf("%s: got %v", flags, r)
		}
	}
}
