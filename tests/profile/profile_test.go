// Package profile_test checks profiles, and the sites in traces, against programs whose calls are known.
package profile_test

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/site"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

const size = 3

// A program makes the same calls as those in the other languages.
type program struct {
	language, source string
	line             func(*testing.T) []string
}

var (
	inC = program{"C", "testdata/program.c", func(t *testing.T) []string {
		return []string{testjob.Compile(t, "oshcc", "-g", "-O2", "-pthread", "testdata/program.c")}
	}}
	inGo   = program{"Go", "program/main.go", func(t *testing.T) []string { return []string{testjob.Build(t, "./program")} }}
	inJava = program{"Java", "testdata/Program.java", func(t *testing.T) []string { return testjob.Java(t, "testdata/Program.java") }}
)

// isAt reports whether a stack starts with the lines that have these comments.
func (p program) isAt(stack []site.Frame, marks ...string) bool {
	lines := strings.Split(string(must.Get(os.ReadFile(p.source))), "\n")
	for i, mark := range marks {
		line := 1 + slices.IndexFunc(lines, regexp.MustCompile(`/[/*] `+mark+`( \*/)?$`).MatchString)
		if i >= len(stack) || filepath.Base(stack[i].File) != filepath.Base(p.source) || stack[i].Line != line {
			return false
		}
	}
	return true
}

// at adds up the sites that isAt is true of. The rest is that of the one with the most time.
func (p program) at(all *profile.Profile, marks ...string) (sum profile.Site) {
	for _, s := range slices.Backward(all.Sites) {
		if p.isAt(s.Stack, marks...) {
			s.Calls, s.Bytes, s.Guessed = s.Calls+sum.Calls, s.Bytes+sum.Bytes, s.Guessed+sum.Guessed
			sum = s
		}
	}
	return sum
}

func read(t *testing.T, path string) *profile.Profile {
	t.Helper()
	p, err := profile.Read(bytes.NewReader(must.Get(os.ReadFile(path))))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// wantCalls checks all that comes before the late barrier.
func (p program) wantCalls(t *testing.T, all *profile.Profile) {
	t.Helper()
	for mark, want := range map[string][2]uint64{"put": {30000, 8}, "add": {3000, 8}, "get": {10, 4096}, "sum": {1, 8}, "deep": {9000, 0}} {
		if s := p.at(all, mark); (s.Calls != size*want[0] || s.Bytes != s.Calls*want[1]) && (p.language != "Java" || mark != "deep") {
			t.Errorf("%s: got %+v, want %d calls of %d bytes on each PE", mark, s, want[0], want[1])
		}
	}
	put := p.at(all, "put")
	for caller, want := range map[string]int{"always": size * 20000, "odd": size * 10000} {
		s := p.at(all, "put", caller)
		if off := int(s.Calls) - want; s.Calls == 0 || max(off, -off) > int(put.Guessed) || s.PEs != size || !strings.HasSuffix(s.Stack[0].Function, "send") {
			t.Errorf("from %s: got %+v, want %d calls", caller, s, want)
		}
	}
	if put.Guessed > 0 && p.language != "Java" {
		t.Errorf("%d calls are guessed", put.Guessed)
	}
	const puts, adds, gets, sum = 30000 * 8, 3000 * 8, 10 * 4096, 8
	if want := (profile.Flow{From: 1, To: 0, Calls: 3000 + 1, Bytes: adds + gets + sum}); !slices.Contains(all.Traffic, want) {
		t.Errorf("the traffic %+v lacks %+v", all.Traffic, want)
	}
	if got, want := all.Received[0], uint64(puts+2*adds+gets+2*sum); got != want || len(all.PEs) != size {
		t.Errorf("PE 0 of %d received %d bytes, want %d", len(all.PEs), got, want)
	}
}

func (p program) wantAll(t *testing.T, path string) {
	t.Helper()
	all := read(t, path)
	p.wantCalls(t, all)
	if s := p.at(all, "late"); len(s.Late()) == 0 || s.Late()[0].Rank != 1 || s.Waiting != s.Time {
		t.Errorf("the barrier has %+v", s)
	}
	if !all.Complete || slices.ContainsFunc(all.PEs, func(pe profile.PE) bool { return pe.Unfinished != "" }) {
		t.Errorf("complete: %t, with %+v", all.Complete, all.PEs)
	}
}

func TestKnownCalls(t *testing.T) {
	for _, p := range []program{inC, inGo, inJava} {
		flags := []string{"--virtual-hosts=1", "--virtual-hosts=2", "--chaos=1", "--check"}
		if p.language == "Java" {
			flags = flags[:2]
		}
		for _, flag := range flags {
			testjob.Parallel(t, p.language+flag, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "out.json")
				testjob.Run(t, size, append([]string{flag, "--profile", path}, p.line(t)...)...).Output(t)
				p.wantAll(t, path)
			})
		}
	}
}

func TestTraceHasSitesAndMayStopBeforeTheProfile(t *testing.T) {
	for _, p := range []program{inC, inGo, inJava} {
		testjob.Parallel(t, p.language, func(t *testing.T) {
			path, trace := filepath.Join(t.TempDir(), "out.json"), filepath.Join(t.TempDir(), "trace.json")
			r := testjob.Run(t, size, append([]string{"--profile", path, "--trace", trace, "-x", "FARSIDE_TRACE_SIZE=1M"}, p.line(t)...)...)
			if r.Status != 0 || !strings.Contains(r.Stderr, "has stopped") {
				t.Fatal(r)
			}
			if p.language != "Java" { // where a traced call that is not walked has no line
				p.wantAll(t, path)
			}
			var file struct {
				TraceEvents []struct {
					Cat  string
					Args struct {
						ID, Site int
						Stack    []site.Frame
					}
				}
			}
			must.Do(json.Unmarshal(must.Get(os.ReadFile(trace)), &file))
			callers, puts := map[int]string{}, map[string]int{}
			for _, e := range file.TraceEvents {
				for _, caller := range []string{"always", "odd"} {
					if e.Args.ID != 0 && p.isAt(e.Args.Stack, "put", caller) {
						callers[e.Args.ID] = caller
					}
				}
				if e.Cat == "put" && (e.Args.Site != 0 || p.language != "Java") {
					puts[callers[e.Args.Site]]++
				}
			}
			if len(puts) != 2 || puts["odd"] == 0 || puts["always"] <= puts["odd"] {
				t.Errorf("the puts come from %v", puts)
			}
		})
	}
}

func TestCodeWithoutLinesHasFunctions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.json")
	testjob.Run(t, 1, "--profile", path, testjob.Compile(t, "oshcc", "-pthread", "testdata/program.c")).Output(t)
	if sites := read(t, path).Sites; !slices.ContainsFunc(sites, func(s profile.Site) bool {
		return s.Calls == 10000 && len(s.Stack) == 2 && s.Stack[0].Function == "send" && s.Stack[1].Function == "main" && s.Stack[1].Address != 0
	}) {
		t.Errorf("got %+v", sites)
	}
}

func TestOtherLauncher(t *testing.T) {
	testjob.Need(t, "mpiexec.hydra")
	for name, run := range map[string]struct {
		program
		path string
	}{"C": {inC, ""}, "Go with farside": {inGo, filepath.Dir(testjob.Launcher(t))}, "Go without": {inGo, ""}} {
		testjob.Parallel(t, name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "out.json")
			line := []string{"-n", strconv.Itoa(size), "env", "FARSIDE_PROFILE=" + path, "PATH=" + run.path}
			j := testjob.Start(t, exec.Command("mpiexec.hydra", append(line, run.line(t)...)...))
			j.Grace = 5 * time.Second
			j.Wait().Output(t)
			run.wantAll(t, path)
		})
	}
}

func TestNodesShareOneFile(t *testing.T) {
	free := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	must.Do(free.Close())
	path := filepath.Join(t.TempDir(), "out.json")
	var nodes []*testjob.Job
	for node, flags := range [][]string{{"-n", "2", "--profile", path}, {"-n", "1"}} {
		line := []string{"run", "--join", free.Addr().String(), "--nodes=2", "--node", strconv.Itoa(node)}
		cmd := exec.Command(testjob.Launcher(t), slices.Concat(line, flags, inGo.line(t))...)
		cmd.Env = append(cmd.Environ(), "FARSIDE_SECRET=a secret for this test alone", "FARSIDE_NETWORK=lo")
		nodes = append(nodes, testjob.Start(t, cmd))
	}
	for _, j := range nodes {
		j.Wait().Output(t)
	}
	inGo.wantAll(t, path)
}

func TestKilledJobLeavesAProfile(t *testing.T) {
	for name, kill := range map[string]func(launcher int, pes []int){
		"a PE":   func(_ int, pes []int) { _ = syscall.Kill(pes[1], syscall.SIGKILL) },
		"Ctrl-C": func(launcher int, _ []int) { _ = syscall.Kill(launcher, syscall.SIGINT) },
		"the writer": func(_ int, pes []int) {
			keeper := strings.Fields(string(must.Get(os.ReadFile("/proc/" + strconv.Itoa(pes[0]) + "/stat"))))[3]
			_ = syscall.Kill(must.Get(strconv.Atoi(keeper)), syscall.SIGKILL)
		},
	} {
		for _, p := range []program{inC, inGo} {
			testjob.Parallel(t, p.language+" "+name, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "out.json")
				j := testjob.Start(t, testjob.Command(t, size, "--profile", path, p.line(t)[0], "hang"))
				j.Grace = 5 * time.Second
				pes := j.ReadPIDs(size)
				for deadline := time.Now().Add(20 * time.Second); p.at(read(t, path), "late").Calls < size-1; time.Sleep(20 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatal("the file of the running job never showed its barrier")
					}
				}
				kill(j.Cmd.Process.Pid, pes)
				r, all := j.Wait(), read(t, path)
				p.wantCalls(t, all)
				if s := p.at(all, "late"); r.Status == 0 || all.Complete != (name != "the writer") || s.Waiting == 0 {
					t.Errorf("complete: %t, with %+v after %v", all.Complete, s, r)
				}
			})
		}
	}
}

func TestBadFileIsOneLine(t *testing.T) {
	folder := t.TempDir()
	testjob.Run(t, size, "--profile", folder+"/absent/out.json", "true").WantFailure(t, `farside: cannot write the profile ".*/absent/out.json": no such file or directory`)
	testjob.Run(t, size, "--profile", folder, "true").WantFailure(t, `farside: cannot write the profile ".*": it is not a regular file`)
	must.Do(os.Symlink("a", folder+"/link"))
	const both = `the trace and the profile are both to go to ".*/a"`
	testjob.Run(t, size, "--profile", folder+"/a", "--trace", folder+"/link", "true").WantFailure(t, "farside: "+both)
	alone := exec.Command(inGo.line(t)[0])
	alone.Dir, alone.Env = folder, []string{"FARSIDE_TRACE=a", "FARSIDE_PROFILE=" + folder + "/a"}
	testjob.Exec(t, alone).WantFailure(t, "shmem: .*"+both)
	script := folder + "/script"
	must.Do(os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700))
	testjob.Run(t, size, "--profile", script, script).WantFailure(t, `farside: cannot write the profile ".*/script": it is the program`)
}

func TestFileKeepsItsLinkAndPermissions(t *testing.T) {
	folder := t.TempDir()
	link, path := folder+"/link", folder+"/out.json"
	must.Do(os.Symlink("out.json", link))
	testjob.Run(t, 1, "--profile", link, "true").Output(t)
	must.Do(os.Chmod(path, 0o600))
	testjob.Run(t, size, "--profile", link, "true").Output(t)
	if mode, all := must.Get(os.Stat(path)).Mode(), read(t, path); mode != 0o600 || all.Size != size {
		t.Errorf("the file has mode %v, and %d PEs", mode, all.Size)
	}
}

func TestSitesDifferInTheirLastCaller(t *testing.T) {
	p := program{source: "indirect/main.go"}
	path := filepath.Join(t.TempDir(), "out.json")
	testjob.Run(t, size, "--profile", path, testjob.Build(t, "./indirect")).Output(t)
	all := read(t, path)
	for want, marks := range map[uint64][]string{
		100: {"call", "inner", "outer", "first quiet"}, 200: {"call", "inner", "outer", "second quiet"},
		3: {"call", "inner", "outer", "first barrier"}, 4: {"call", "inner", "outer", "second barrier"},
		500: {"handler", "first wait"}, 600: {"handler", "second wait"},
	} {
		if s := p.at(all, marks...); s.Calls != size*want {
			t.Errorf("%q: got %d calls, want %d on each PE", marks, s.Calls, want)
		}
	}
}
