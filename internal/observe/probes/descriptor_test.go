package probes_test

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/observe/probes"
)

const clean = `path: where/it/came/from

# A comment.
Open Opens a door.
name s Which one.
# A comment inside an entry.
flags x How.
ret d Its number.

Quit Never returns.
status d

Knock
ret v

Peek Has a result with no type.
ret Zero if shut.`

var cleanFunctions = []probes.Function{
	{
		Name: "Open", Text: "Opens a door.",
		Arguments: []probes.Value{{Name: "name", Type: probes.String, Text: "Which one."}, {Name: "flags", Type: probes.Hex, Text: "How."}},
		Result:    &probes.Value{Name: "ret", Type: probes.Decimal, Text: "Its number."},
	},
	{Name: "Quit", Text: "Never returns.", Arguments: []probes.Value{{Name: "status", Type: probes.Decimal}}},
	{Name: "Knock", Result: &probes.Value{Name: "ret", Type: probes.Void}},
	{Name: "Peek", Text: "Has a result with no type.", Result: &probes.Value{Name: "ret", Type: probes.Decimal, Text: "Zero if shut."}},
}

func TestUntidyTextMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
		text, end := pick("", "\n", " \n"), pick("\n", "\r\n")
		for line := range strings.SplitSeq(clean, "\n") {
			text += pick("", "\t", "  ") + strings.ReplaceAll(line, " ", pick(" ", "\t", " \t ")) + pick("", " ", "\t") + end + pick("", end, " "+end+end)
		}
		if got, err := probes.Parse("f", text); err != nil || !reflect.DeepEqual(got, cleanFunctions) {
			t.Fatalf("%q gives %+v, %v", text, got, err)
		}
	})
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "f describes no probes",
		"# Only this.\n":         "f describes no probes",
		"A\na q Text\n":          `f:2: unknown type "q" for a: want s, x, d or v`,
		"A\r\nret int Text\r\n":  `f:2: unknown type "int" for ret: want s, x, d or v`,
		"A\nret D Text\n":        `f:2: unknown type "D" for ret: want s, x, d or v`,
		"A\na Some text\n":       `f:2: unknown type "Some" for a: want s, x, d or v`,
		"A\na\n":                 "f:2: a has no type: want s, x or d",
		"A\na v\n":               "f:2: a has the type v, which only ret may have",
		"A\n\nB\n\nA Again.\n":   "f:5: duplicate name A, first on line 1",
		"A\na x\nb x\na d\n":     "f:4: duplicate name A.a, first on line 2",
		"A\nret v\nB Text\n":     "f:3: B follows ret, which ends an entry: a new entry needs a blank line before it",
		"A\nret v\n\nret d\n":    "f:4: ret belongs to no entry",
		"A\") { exit() } Text\n": `f:1: "A\")" is not a name: want letters, digits and _`,
	} {
		if _, err := probes.Parse("f", text); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestStrayBlankLineHidesNoUnknownType(t *testing.T) {
	for _, kind := range []string{"q", "X", "a", "int"} {
		_, err := probes.Parse("f", "Open Opens.\npath s Which.\n\nflags "+kind+" How.\nret d R\n")
		if want := `f:4: unknown type "` + kind + `" for flags: want s, x, d or v`; err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, text := range []string{"", "Opens it.", "opens it", "A door.", "a door", "A Java door."} {
		if got, err := probes.Parse("f", "Quit\nstatus d\n\nopen "+text+"\nret d\n"); err != nil || len(got) != 2 {
			t.Errorf("the description %q gives %+v, %v", text, got, err)
		}
	}
}

func code(script string) (lines []string) {
	for line := range strings.Lines(script) {
		if !strings.HasPrefix(line, "//") {
			lines = append(lines, line)
		}
	}
	return lines
}

// Whatever the descriptions say, they change only the comments of a script, and add no markup to a page.
func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add("A */ \" %n \\\nif s <script>|`\x1b[2J\u2028 probe\nif_ d\nret s @1 $1 %{ %}")
	target := probes.Target{Library: "/lib.so", Provider: "p", Prefix: "p"}
	f.Fuzz(func(t *testing.T, text string) {
		functions, err := probes.Parse("f", text)
		if err != nil {
			if message := err.Error(); !strings.HasPrefix(message, "f") || strings.ContainsAny(message, "\r\n\x1b") {
				t.Fatalf("bad message %q", message)
			}
			return
		}
		list, silent := probes.List(functions), probes.List(functions)
		for i := range silent {
			silent[i].Text, silent[i].Values = "", nil
			for _, v := range list[i].Values {
				silent[i].Values = append(silent[i].Values, probes.Value{Name: v.Name, Type: v.Type})
			}
		}
		for _, generate := range []func([]probes.Probe, probes.Target) (string, error){probes.Tapset, probes.Bpftrace} {
			got, err := generate(list, target)
			want, _ := generate(silent, target)
			if err != nil || !reflect.DeepEqual(code(got), code(want)) || strings.ContainsAny(got, "\r\x00\x1b") {
				t.Fatalf("got %v and\n%s", err, got)
			}
		}
		if page, err := probes.Markdown(list, target); err != nil || strings.Contains(page, "<") {
			t.Fatalf("got %v and\n%s", err, page)
		}
	})
}
