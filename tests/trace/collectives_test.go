package trace_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func (l timeline) wantGiven(t *testing.T, rank int, want string) {
	t.Helper()
	if got := fmt.Sprint(l.totals[rank].Args.Given); got != want {
		t.Errorf("PE %d gave %s, want %s", rank, got, want)
	}
}

func eachPlacement(t *testing.T, program string, check func(t *testing.T, path string)) {
	for _, hosts := range []string{"--virtual-hosts=1", "--virtual-hosts=2"} {
		t.Run(hosts, func(t *testing.T) {
			cmd, path := launched(t, 4, hosts, program)
			testjob.Exec(t, cmd).Output(t)
			check(t, path)
		})
	}
}

func TestPairsOfCCollectives(t *testing.T) {
	eachPlacement(t, testjob.Compile(t, "oshcc", "testdata/collectives.c"), func(t *testing.T, path string) {
		l := read(t, path)
		for rank, want := range []string{"[]", "[[1 1 80 10] [3 1 80 10]]", "[[0 2 32 1] [3 1 32 1]]", "[[1 1 240 20] [3 1 80 10]]"} {
			l.wantGiven(t, rank, want)
		}
	})
}

func TestReportOfASkewedJob(t *testing.T) {
	eachPlacement(t, testjob.Build(t, "./skewed"), func(t *testing.T, path string) {
		l := read(t, path)
		if !slices.ContainsFunc(l.calls[3], func(e event) bool { return e.Name == "ReduceValue" && e.Args.Continued }) {
			t.Error("PE 3's handlers did not pause its reduction")
		}
		given := l.totals[0].Args.Given // with the few bytes of the other collectives
		if len(given) != 3 || given[0][2] != given[2][2]+1000 || given[1][2] != given[2][2]+2<<20 || l.totals[2].Args.Moving <= 0 {
			t.Errorf("PE 0 gave %v, and PE 2 moved data for %v µs", given, l.totals[2].Args.Moving)
		}
		text := testjob.Exec(t, exec.Command(testjob.Launcher(t), "report", path)).Output(t)
		for _, want := range []string{
			`Skew +PE 3 receives 80% of the bytes, 3.2 times the mean\n`, `Busiest +8(\.0\d)? MiB from PE [012] to PE 3\n`, `\nReduceValue +4 `,
		} {
			if !regexp.MustCompile(want).MatchString(text) {
				t.Errorf("want `%s` in\n%s", want, text)
			}
		}
	})
}

func TestRequestsAreCalls(t *testing.T) {
	eachPlacement(t, testjob.Build(t, "./started"), func(t *testing.T, path string) {
		l := read(t, path)
		var got []string
		for _, e := range l.calls[1] {
			got = append(got, e.describe(4))
		}
		want := []string{"setup Init", "collective StartBarrier", "collective StartReduce 80000B", "sync Barrier", "collective Request.Wait", "collective Request.Test", "setup Finalize"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		l.wantGiven(t, 1, "[[0 1 80000 1] [2 2 80000 1]]")
	})
}
