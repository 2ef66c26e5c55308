package bench

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/shmem"
	"github.com/farside/farside/shmem/shmemtest"
)

func namesOfRun(t *testing.T, size int, o Options) (names []string) {
	o.Divisor = 1000
	shmemtest.Run(t, size, func(pe *shmem.PE) {
		if err := Run(pe, o, func(r Result) { names = append(names, strings.TrimSuffix(r.Name, "*")) }); err != nil {
			t.Error(err)
		}
	})
	return names
}

func TestBasicRowsAreRowsOfTheSweep(t *testing.T) {
	want := slices.DeleteFunc(strings.Fields(basicRows), func(name string) bool { return strings.HasSuffix(name, "/global") }) // only C has globals
	for _, size := range []int{2, 3} {
		if got := namesOfRun(t, size, Options{Package: "shmem", Prefixes: []string{Basic}}); !slices.Equal(got, want) {
			t.Errorf("%d PEs: got %v, want %v", size, got, want)
		}
	}
}

func TestEveryFamilyRunsOnThreePEs(t *testing.T) {
	for pkg := range familiesOf {
		var want []string
		for _, family := range Families(pkg) {
			if family != "first_touch" {
				want = append(want, family+"/8/one")
			}
		}
		if got := namesOfRun(t, 3, Options{Package: pkg, Prefixes: want}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", pkg, got, want)
		}
	}
}

func TestFirstTouchHasOneRow(t *testing.T) {
	if got := namesOfRun(t, 2, Options{Package: "shmem", Prefixes: []string{"first_touch"}}); !slices.Equal(got, []string{"first_touch/4194304/one"}) {
		t.Errorf("got %v", got)
	}
}

func TestCheckNamesAPrefixWithNoRow(t *testing.T) {
	err := Options{Package: "shmem", Prefixes: []string{Basic, "put/", "put/9"}}.Check()
	if err == nil || !strings.Contains(err.Error(), `starts with "put/9"`) {
		t.Errorf("got %v", err)
	}
}

// The direct path sits close to the inliner's budget, and loses most of its speed past it.
func TestDirectPathInlines(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, method := range []string{
		"(*Array[go.shape.int64]).On", "(*PE).Quiet",
		"Remote[go.shape.int64].At", "Remote[go.shape.int64].Set", "Remote[go.shape.int64].Put", "Remote[go.shape.int64].Get",
	} {
		if !slices.ContainsFunc(strings.Split(string(out), "\n"), func(line string) bool {
			return strings.HasPrefix(line, "./shmem.go:") && strings.HasSuffix(line, "inlining call to shmem."+method)
		}) {
			t.Errorf("%s is not inlined", method)
		}
	}
}
