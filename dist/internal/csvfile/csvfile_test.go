package csvfile

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/dist/internal/fileset"
	"github.com/farside/farside/dist/internal/textsplit"
	"github.com/farside/farside/internal/tools/must"
)

var samples = []string{
	"", "1,2\n", `"1","2"`, "\"1\n\n3,4\n\",\"\"\"\"\r\n5\" disk,\"\"\n\",\",\"\n\"", " \"1\" , \"2\"\r3,4", "1,\"2\n3,4\n", "1,\"2\"x\n\"\n\",1", "\"\",\"\"\n\"\"\"\n\",\n", "1,2\n3,\x00\n",
}

type pair struct{ A, B string }

// readInShares does in turn what the members of a team do at once, up to the first error.
func readInShares(path string, n int) (pairs []pair, err error) {
	var record pair
	var lines textsplit.Reader
	r := must.Get(NewReader(&record, func() error {
		pairs = append(pairs, record)
		return nil
	}))
	inQuotes := false
	for _, p := range slices.Concat(fileset.ShareInOrder(must.Get(fileset.List([]string{path})), n, 0)...) {
		if _, err := r.Read(&lines, &p, inQuotes); err != nil {
			return pairs, err
		}
		inQuotes = must.Get(r.EffectOf(&p, func() {})).Apply(inQuotes)
	}
	return pairs, nil
}

// FuzzSharesChangeNothing repeats the rows, so that pieces may span several blocks.
func FuzzSharesChangeNothing(f *testing.F) {
	for _, rows := range samples {
		for _, top := range []string{"a,b\n", "\ufeff\"x\ny\" z\r\n\r\n\"a\",b\r\n", "a\n", "a,b\nb,c,a\n", "a,b\n" + strings.Repeat("1,2\n", topLines-2)} {
			f.Add(top, rows, uint8(60), uint16(0))
			f.Add(top, rows+"\n", uint8(1), uint16(9000))
		}
	}
	path := f.TempDir() + "/in"
	f.Fuzz(func(t *testing.T, top, rows string, shares uint8, repeats uint16) {
		must.Do(os.WriteFile(path, []byte(top+strings.Repeat(rows, 1+int(repeats)%(1+300_000/(1+len(rows))))), 0o644))
		want, wantErr := readInShares(path, 1)
		if got, err := readInShares(path, 2+int(shares)); !slices.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Errorf("got %d records and %v, want %d and %v", len(got), err, len(want), wantErr)
		}
	})
}

// FuzzRowsAreThoseOfStrictCSV also checks that the splitter and the scan agree on where rows end.
func FuzzRowsAreThoseOfStrictCSV(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\r", "\n")
		var got [][]string
		s := splitter{separator: ','}
		for line := range strings.Lines(text) {
			if isWhole, err := s.take(strings.TrimSuffix(line, "\n"), 1); isWhole && err == nil && s.text != "" {
				got = append(got, slices.Clone(s.cells))
				s.isQuoted(len(s.cells) - 1) // must stay within the text
			}
		}
		if s.isOpen != endsInQuotes(text, ',', false) || s.isOpen != (s.end() != nil) {
			t.Errorf("the splitter ends with isOpen = %v", s.isOpen)
		}
		strict := csv.NewReader(strings.NewReader(text))
		strict.FieldsPerRecord = -1
		if want, err := strict.ReadAll(); err == nil && !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
