package fileset_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/internal/tools/must"
)

// Another host's file has another device, inode and times, as one that is put in the listed file's place does.
func TestOpenTellsACopyFromAnotherFile(t *testing.T) {
	text := strings.Repeat("123456789\n", 100_000)
	for name, c := range map[string]struct{ found, want string }{
		"a copy":           {text, "<nil>"},
		"a copy that grew": {text + "more\n", "<nil>"},
		"another start":    {"x" + text[1:], "holds other bytes"},
		"another middle":   {text[:300_000] + strings.Repeat("x", 400_000) + text[700_000:], "holds other bytes"},
		"another end":      {text[:len(text)-1] + "x", "holds other bytes"},
		"a shorter file":   {text[:len(text)-10], "shorter than the 1000000 bytes"},
	} {
		path := t.TempDir() + "/part"
		must.Do(os.WriteFile(path, []byte(text), 0o644))
		listed := must.Get(fileset.List([]string{path}))
		must.Do(os.WriteFile(path+".new", []byte(c.found), 0o644))
		must.Do(os.Rename(path+".new", path))
		contents, err := listed[0].Open()
		if err == nil {
			err = contents.Close()
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}
