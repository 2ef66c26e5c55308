package check_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

var seeds = flag.Int("seeds", 4, "how many random programs to check in each way")

// Without oshcc --check, a call is named by its line in the header, and then by its caller's.
var accessInRandom = regexp.MustCompile(`(?m)^  PE.*?(?:\(|\.h:\d+\)\n +called from )random\.c:(\d+)`)

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// See testdata/random.c.
func TestRandomPrograms(t *testing.T) {
	t.Parallel()
	for name, build := range map[string][]string{"loads": {"--check", "-DSEES_LOADS"}, "calls": {"-g"}} {
		testjob.Parallel(t, name, func(t *testing.T) {
			program := testjob.CompileWith(t, "cc", append(build, "-O1", "-pthread", "testdata/random.c")...)
			for way, option := range []string{"--virtual-hosts=1", "--virtual-hosts=2", "--chaos=1"} {
				for seed := way; seed < 3**seeds; seed += 3 {
					t.Run(fmt.Sprint(seed), func(t *testing.T) {
						line := []string{"--check", option, program, fmt.Sprint(seed)}
						if seed%4 < 3 {
							testjob.Run(t, 3+seed%2, line...).Output(t)
						} else {
							wantPlantedRace(t, testjob.Run(t, 3+seed/4%2, append(line, "race")...))
						}
					})
				}
			}
		})
	}
}

func wantPlantedRace(t *testing.T, r testjob.Result) {
	var named []string
	for _, found := range accessInRandom.FindAllStringSubmatch(r.Stderr, -1) {
		named = append(named, found[1])
	}
	if r.Status != statusRaces || !slices.Equal(sortedSet(named), sortedSet(strings.Fields(r.Stdout))) {
		t.Errorf("want a race of just the lines that the program has printed, got %v", r)
	}
}
