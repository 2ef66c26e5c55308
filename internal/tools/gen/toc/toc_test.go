package toc_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/farside/farside/internal/tools/gen/toc"
	"github.com/farside/farside/internal/tools/testjob"
)

type pair struct {
	low, high int
	next      *pair
}

func translate(body string) (string, error) {
	source := "package p\ntype pair struct { low, high int; next *pair }\nvar global int\nfunc f(a, b int) int {\n" + body + "\n}\n"
	return toc.Translate(fstest.MapFS{"p.go": {Data: []byte(source)}}, []string{"p.go"}, []reflect.Type{reflect.TypeOf(pair{low: 0, high: 0, next: nil})})
}

// These are where the same text would mean something else in C. Each is called with 6 and 3.
func TestCMeansWhatGoDoes(t *testing.T) {
	testjob.Need(t, "cc")
	for body, want := range map[string]int{
		"return a + b<<2 - a&^b":                               6 + 3<<2 - 6&^3,
		"return 1<<(a*7) + int(^uint64(0)>>(64-b))":            1<<42 + 7,
		"a, b = b, a; return 10*a + b":                         36,
		"if a := a + 1; a > b { b = a }; return 10*a + b":      67,
		"for i := 0; i < 3; i++ { i := 10; a += i }; return a": 36,
		"x, y := pair{low: a}, pair{}; p := &x; p, p.high = &y, b; return 10*x.high + p.high + x.low*100": 630,
	} {
		text, err := translate(body)
		if err != nil {
			t.Fatal(err)
		}
		program := filepath.Join(t.TempDir(), "program")
		compile := exec.Command("cc", "-xc", "-o", program, "-")
		compile.Stdin, compile.Stderr = strings.NewReader(fmt.Sprintf("%sint main(void) { return p_f(6, 3) != %d; }", text, want)), os.Stderr
		if compile.Run() != nil || exec.Command(program).Run() != nil {
			t.Errorf("%s does not give %d as\n%s", body, want, text)
		}
	}
}

func TestTheRestOfGoIsRefused(t *testing.T) {
	for _, body := range []string{
		"return global", "for range a {}; return a", "for a > 0 { continue }; return a", "p := &pair{}; return p.low", "p := new(pair); return p.low",
		"c := int32(a); return int(c)", "return min(a, b, 1)", "defer f(a, b); return a", "return unknown(a)",
	} {
		if _, err := translate(body); err == nil || !strings.HasPrefix(err.Error(), "p.go:5:") {
			t.Errorf("%s: got %v, want an error that names the line", body, err)
		}
	}
}
