//go:build cluster

package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

// pathWithout returns a PATH that lacks one command.
func pathWithout(t *testing.T, command string) string {
	t.Helper()
	links := t.TempDir()
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(folder) // PATH may name what is not there
		for _, entry := range entries {
			if entry.Name() != command {
				_ = os.Symlink(filepath.Join(folder, entry.Name()), filepath.Join(links, entry.Name())) // the first of a name wins
			}
		}
	}
	return "PATH=" + links
}

func TestHandOver(t *testing.T) {
	t.Parallel()
	oshrun := testjob.Tool(t, "oshrun")
	for _, c := range []struct {
		launcher
		before []string
		tag    string
	}{
		{hydra, []string{"env"}, `\[\d\] `},
		{mpirun, []string{"env", pathWithout(t, "mpiexec.hydra")}, `\[\d+,\d\]<stdout>:`},
		{srun, strings.Fields("salloc --quiet -N 2 --ntasks-per-node 2"), `\d: `},
	} {
		command := func(args ...string) *exec.Cmd {
			words := slices.Concat(c.before, []string{oshrun, "-H", "alpha,beta", "-np", "4"}, args)
			return exec.Command(words[0], words[1:]...)
		}
		testjob.Parallel(t, c.id, func(t *testing.T) {
			output := start(t, command("--tag", testjob.Build(t, "./probe"))).Wait().Output(t)
			tags := regexp.MustCompile(`(?m)^` + c.tag)
			wantLines(t, tags.ReplaceAllString(output, "tagged "), block.reports("tagged "+c.name+": "))

			cmd := command("-x", "GIVEN=a=b,c d", "--bind-to", "core", "sh", "-c", `echo "$GIVEN $KEPT $(pwd -P)"`)
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "KEPT=1", "GIVEN=old")
			wantLines(t, start(t, cmd).Wait().Stdout, slices.Repeat([]string{"a=b,c d 1 " + cmd.Dir}, 4))

			wantLines(t, start(t, command("--map-by", "node", goProgram(t), "report")).Wait().Output(t), cyclic.reports(""))

			if r := start(t, command(goProgram(t), "exit", "7")).Wait(); r.Status != 7 {
				t.Errorf("want status 7, got %v", r)
			}
		})
	}
}

func TestHandOverBuildsAndCleansUp(t *testing.T) {
	t.Parallel()
	goProgram(t) // fills the build cache, which may take longer than a job is given
	source, err := filepath.Abs("program")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	command := func(scenario string) *exec.Cmd {
		return exec.Command(testjob.Tool(t, "farside"), "run", "--wdir", folder, "--hosts", "alpha:2,beta:2", source, scenario)
	}
	wantLines(t, start(t, command("report")).Wait().Output(t), block.reports(""))

	j := awaitHold(t, command("hold"), block)
	if err := j.Cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	j.awaitDeath(time.Now().Add(5 * time.Second))
	j.Wait()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
