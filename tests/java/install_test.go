package java_test

import (
	"archive/zip"
	"encoding/xml"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestFindsItsLibrary(t *testing.T) {
	t.Parallel()
	const (
		early = "^Addr: called before ShMem.startPEs\nPSync: called before ShMem.startPEs\nquiet: called .*\ngetMyPE: called .*\n"
		fails = "startPEs: cannot load Farside's native library: "
	)
	copied, broken := testjob.WriteFile(t.TempDir()+"/copy.jar", string(must.Get(os.ReadFile(jar(t))))), t.TempDir()
	testjob.WriteFile(broken+"/lib/libfarside-core.so", "")
	for name, c := range map[string]struct{ launcher, jar, variable, want string }{
		"from the launcher": {installed(t, "bin/oshrun") + " -np 1", copied, "", "PEs: 1"},
		"around the jar":    {"", jar(t), "", "PEs: 1"},
		"on PATH":           {"", copied, "PATH=" + installed(t, "bin"), "PEs: 1"},
		"nowhere":           {"", copied, "", fails + "there is no lib/libfarside-java.so .*oshrun.*"},
		"broken":            {"", jar(t), "FARSIDE_PREFIX=" + broken, fails + ".*/lib/libfarside-java.so"},
	} {
		t.Run(name, func(t *testing.T) {
			line := java(t, c.jar, "Endings", "early")
			line[0] = must.Get(exec.LookPath(line[0]))
			line = append(strings.Fields(c.launcher), line...)
			cmd := exec.Command(line[0], line[1:]...)
			cmd.Env = append([]string{"PATH=/nowhere"}, strings.Fields(c.variable)...)
			if got := testjob.Exec(t, cmd).Output(t); !regexp.MustCompile(early + c.want + "\n$").MatchString(got) {
				t.Errorf("want `%s` last, got:\n%s", c.want, got)
			}
		})
	}
}

func TestOshjavacExtendsTheClassPath(t *testing.T) {
	t.Parallel()
	file := testjob.WriteFile(t.TempDir()+"/arguments", "-cp listed")
	for _, c := range []struct{ args, variable, want string }{
		{"Main.java", "", "."},
		{"Main.java", "inherited", "inherited"},
		{"-classpath a:b Main.java", "inherited", "a:b"},
		{"-cp a --class-path=b", "", "b"},
		{"@" + file, "", "listed"},
	} {
		cmd := exec.Command(installed(t, "bin/oshjavac"), strings.Fields(c.args)...)
		cmd.Env = append(os.Environ(), "OSHMEM_JAVAC=echo", "CLASSPATH="+c.variable)
		if got, want := testjob.Exec(t, cmd).Output(t), c.args+" -cp "+c.want+":"+jar(t)+"\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestShipsWhatMavenNeeds(t *testing.T) {
	t.Parallel()
	for name, entry := range map[string]string{"farside-sources.jar": "shmem/Addr.java", "farside-javadoc.jar": "shmem/Addr.html"} {
		archive := must.Get(zip.OpenReader(installed(t, "share/java/"+name)))
		if _, err := fs.Stat(archive, entry); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		_ = archive.Close()
	}
	var pom struct {
		Version string `xml:"version"`
	}
	err := xml.Unmarshal(must.Get(os.ReadFile(installed(t, "share/java/farside.pom"))), &pom)
	if version := must.Get(exec.Command(installed(t, "bin/farside"), "--version").Output()); err != nil || !strings.HasSuffix(string(version), " "+pom.Version+"\n") {
		t.Errorf("the POM has version %q (%v), beside %s", pom.Version, err, version)
	}
}
