// Package containers holds files that run the word count in containers. Its test runs their command lines on loopback.
package containers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// findAll returns the pattern's one group at each match in a file, without the file's comments.
func findAll(t *testing.T, file, pattern string) (found []string) {
	t.Helper()
	text := regexp.MustCompile(`(?m)(^| +)#.*`).ReplaceAllString(string(must.Get(os.ReadFile(file))), "")
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if found == nil {
		t.Fatalf("%s has nothing like %s", file, pattern)
	}
	return found
}

func find(t *testing.T, file, pattern string) string {
	t.Helper()
	return findAll(t, file, pattern)[0]
}

// items splits the inside of a list in brackets.
func items(list string) []string { return strings.Split(strings.ReplaceAll(list, `"`, ""), ", ") }

// A container has the launcher's arguments and variables.
type container struct{ args, env []string }

// run starts the containers' commands, with this machine's stand-ins for the image's files and for node 0's name.
func run(t *testing.T, nodeZero string, containers ...container) {
	program := testjob.Build(t, "../../"+find(t, "Dockerfile", `^ARG PACKAGE=(.*)`))
	input := filepath.Join(strings.TrimSpace(testjob.Do(t, "go", "env", "GOROOT")), find(t, "Dockerfile", `^COPY .* /usr/local/go/(\S+) /data$`))
	free := must.Get(net.Listen("tcp", "127.0.0.2:0"))
	must.Do(free.Close())
	standIns := map[string]string{
		find(t, "Dockerfile", `-o /out(\S+) "\$PACKAGE"`): program,
		"/data":                        input,
		"--join=" + nodeZero + ":7000": "--join=" + free.Addr().String(),
	}
	var jobs []*testjob.Job
	for _, c := range containers {
		cmd := exec.Command(testjob.Launcher(t))
		for _, arg := range c.args {
			if standIn, ok := standIns[arg]; ok {
				arg = standIn
			} else if strings.HasPrefix(arg, "--join") {
				t.Fatalf("%s does not name node 0, which is %s", arg, nodeZero)
			}
			cmd.Args = append(cmd.Args, arg)
		}
		cmd.Env = slices.Concat(c.env, []string{"FARSIDE_NETWORK=lo"})
		jobs = append(jobs, testjob.Start(t, cmd))
	}
	want := testjob.Run(t, 1, program, input).Output(t)
	for node, job := range jobs {
		if got := job.Wait().Output(t); got != want {
			t.Errorf("node %d: got %q, want %q", node, got, want)
		}
		want = ""
	}
}

const secret = "=sixteen bytes or more"

func TestDockerfile(t *testing.T) {
	if image, module := find(t, "Dockerfile", `^FROM golang:(\S+)`), find(t, "../../go.mod", `^go (\d+\.\d+)`); image != module {
		t.Errorf("the image has Go %s, but go.mod needs %s", image, module)
	}
	entry := find(t, "Dockerfile", `^ENTRYPOINT \["(.*)"\]`)
	if got, want := find(t, "Dockerfile", `-o /out`+entry+` (\S+)`), find(t, "../../go.mod", `^module (.*)`)+"/cmd/farside"; got != want {
		t.Errorf("the entry point is built from %s, not %s", got, want)
	}
	run(t, "", container{args: items(find(t, "Dockerfile", `^CMD \[(.*)\]`))})
}

func TestCompose(t *testing.T) {
	must.Get(os.Stat(filepath.Join(find(t, "compose.yaml", `context: (.*)`), find(t, "compose.yaml", `dockerfile: (.*)`))))
	var containers []container
	for _, command := range findAll(t, "compose.yaml", `command: \[(.*)\]`) {
		containers = append(containers, container{items(command), []string{find(t, "compose.yaml", `environment:\s+(\w+):`) + secret}})
	}
	run(t, find(t, "compose.yaml", `^services:\s+(\w+):`), containers...)
}

func TestKubernetes(t *testing.T) {
	field := func(pattern string) string { return find(t, "job.yaml", pattern) }
	job, service, pods := field(`^kind: Job\s+metadata:\s+name: (.*)`), field(`^kind: Service\s+metadata:\s+name: (.*)`), field(`completions: (.*)`)
	for pattern, want := range map[string]string{
		`job-name: (.*)`: job, `subdomain: (.*)`: service, `parallelism: (.*)`: pods, `--nodes=(.*)`: pods, `completionMode: (.*)`: "Indexed",
	} {
		if got := field(pattern); got != want {
			t.Fatalf("%s: got %s, want %s", pattern, got, want)
		}
	}
	args := strings.Split(strings.Join(strings.Fields(field(`args:\s+- (.*(?:\s+- .*)*)`)), " "), " - ")
	var containers []container
	for index := range must.Get(strconv.Atoi(pods)) {
		containers = append(containers, container{args, []string{field(`env:\s+- name: (.*)`) + secret, "JOB_COMPLETION_INDEX=" + strconv.Itoa(index)}})
	}
	run(t, job+"-0."+service, containers...)
}
