package fileset_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/farside/farside/dist/internal/plaintext/packtest"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

func TestHostsMustHaveTheSameFiles(t *testing.T) {
	const hosts = 3
	root := t.TempDir()
	for host := range hosts {
		write := func(name, text string) { testjob.WriteFile(fmt.Sprint(root, "/", host, "/", name), text) }
		write("copies/a.gz", packtest.Gzip("1\n2\n"))
		write("copies/b", "3\n")
		must.Do(os.Symlink("b", fmt.Sprint(root, "/", host, "/copies/c")))
		write("own.gz", packtest.Gzip(strings.Repeat("line\n", 1+1000*host)))
		write(fmt.Sprint("shards/part-", host), "line\n")
		write("last/"+[hosts]string{"_none", "_none", "late"}[host], "line\n")
		write("first/"+[hosts]string{"only", "_none", "_none"}[host], "line\n")
	}
	for path, want := range map[string]string{
		"copies":        `^3 <nil>`,
		"own.gz":        `^0 .*own.gz: the file holds other bytes`,
		"shards/part-*": `^0 .*shards/part-0: no such file`,
		"last":          `^0 .*last/late is on this host, but not on the first`,
		"first":         `^0 .*first/only: no such file`,
	} {
		got := testjob.Run(t, hosts, "--virtual-hosts=3", testjob.Build(t, "./testdata/scratch"), root, path).Output(t)
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %q, want `%s`", path, got, want)
		}
	}
}
