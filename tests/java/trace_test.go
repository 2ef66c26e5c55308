package java_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestRefusedTransfersAreNotTraced(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "trace.json")
	line := java(t, jar(t), "Endings", "refused")
	cmd := testjob.Command(t, 1, line...)
	cmd.Env = append(cmd.Environ(), "FARSIDE_TRACE="+path)
	const want = "IndexOutOfBoundsException\nIndexOutOfBoundsException\nIllegalArgumentException\n"
	if got := testjob.Exec(t, cmd).Output(t); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	trace, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for method, want := range map[string]int{"putLong": 0, "putSignalLong": 0, "putInt": 1} {
		if got := strings.Count(string(trace), `"`+method+`"`); got != want {
			t.Errorf("the trace has %d calls of %s, want %d", got, method, want)
		}
	}
}
