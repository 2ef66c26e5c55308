package dist_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/dist/internal/plaintext/packtest"
	"github.com/farside/farside/internal/tools/must"
	"github.com/farside/farside/shmem"
)

type reader[T any] func(*shmem.Team, []string, func(T) error) error

var errorPrefix = regexp.MustCompile(`^shmem: PE \d+: dist\.\w+: (on PE \d+: )?`)

// recordsOf returns the records in the order of ranks, and the cause of any error, which must be the same on all PEs.
func recordsOf[T any](t *testing.T, l layout, read reader[T], paths ...string) ([]T, string) {
	t.Helper()
	got, causes := make([][]T, l.Size), make([]string, l.Size)
	l.run(t, func(pe *shmem.PE) {
		err := read(pe.World(), paths, func(record T) error {
			got[pe.Rank()] = append(got[pe.Rank()], record)
			return nil
		})
		if err != nil {
			causes[pe.Rank()] = errorPrefix.ReplaceAllString(err.Error(), "")
		}
	})
	if len(slices.Compact(slices.Clone(causes))) > 1 {
		t.Errorf("the PEs' errors differ: %q", causes)
	}
	return slices.Concat(got...), causes[0]
}

// wantRecords reads a text on one PE and on several.
func wantRecords[T any](t *testing.T, read reader[T], text string, want ...T) {
	t.Helper()
	for _, size := range []int{1, 5} {
		got, cause := recordsOf(t, layout{Size: size}, read, writeText(t.TempDir()+"/in", text))
		if cause != "" || !reflect.DeepEqual(got, want) {
			t.Errorf("%q on %d PEs: got %+v and %q, want %+v", text, size, got, cause, want)
		}
	}
}

// wantCause takes the start of an error, in which the file is called in.
func wantCause[T any](t *testing.T, read reader[T], text, want string) {
	t.Helper()
	dir := t.TempDir()
	for _, size := range []int{1, 5} {
		_, cause := recordsOf(t, layout{Size: size}, read, writeText(dir+"/in", text))
		if !strings.HasPrefix(strings.TrimPrefix(cause, dir+"/"), want) {
			t.Errorf("%q on %d PEs: got %s, want %s", text, size, cause, want)
		}
	}
}

type note struct {
	ID         int
	Text, More string
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomCell returns a value, and one of the ways to write it.
func randomCell(r *rand.Rand, separator, lineEnd string) (value, written string) {
	if r.IntN(3) == 0 {
		value = pick(r, "", "plain", `5" disk`, `a""`, `x" "`, "é")
		return value, pick(r, "", " ") + value
	}
	for range r.IntN(6) {
		value += pick(r, `"`, `""`, "\n", "\n\n", separator, " ", "text", "\n7"+separator+"like"+separator+"a row\n")
	}
	if r.IntN(100) == 0 {
		value = strings.Repeat(value+"long", 5000)
	}
	return value, pick(r, "", "", " ") + `"` + strings.NewReplacer(`"`, `""`, "\n", lineEnd).Replace(value) + `"` + pick(r, "", "", " ")
}

// randomCSV returns a file, its records up to any fault, and the line of that or 0.
func randomCSV(r *rand.Rand) (text string, notes []note, badLine int) {
	separator, lineEnd := pick(r, ",", ";", "\t", "|"), pick(r, "\n", "\r\n", "\r")
	row := func(cells ...string) string { return strings.Join(cells, separator) + lineEnd }
	isSwapped := r.IntN(2) == 0
	text = pick(r, "", "", row(`A 5" title`)+lineEnd, row("sep="+separator)) + pick(r, row("id", "text", "more"), row(`"ID"`, `"Text"`, `"More"`, ""))
	if isSwapped {
		text = row("id", "more", "text")
	}
	for range r.IntN(30) {
		if badLine == 0 && r.IntN(150) == 0 {
			badLine = strings.Count(text, lineEnd) + 1
			text += pick(r, row("x", "", ""), row("1", `"a"b`, ""), row("1", "a"), row("1", "a", "b", "c"))
		}
		n := note{ID: r.Int()}
		var first, second string
		n.Text, first = randomCell(r, separator, lineEnd)
		n.More, second = randomCell(r, separator, lineEnd)
		if isSwapped {
			first, second = second, first
		}
		text += row(fmt.Sprint(n.ID), first, second) + pick(r, "", "", "", lineEnd, row("", "", ""))
		if badLine == 0 {
			notes = append(notes, n)
		}
	}
	return strings.TrimSuffix(text, pick(r, "", lineEnd)), notes, badLine
}

func randomJSON(r *rand.Rand) (text string, notes []note, badLine int) {
	lineEnd := pick(r, "\n", "\r\n")
	for range r.IntN(30) {
		if badLine == 0 && r.IntN(150) == 0 {
			badLine = strings.Count(text, lineEnd) + 1
			text += pick(r, `{"id":"x"}`, `{"id":1`, `{}{}`) + lineEnd
		}
		n := note{ID: r.Int()}
		n.Text, _ = randomCell(r, ",", lineEnd)
		text += fmt.Sprintf(`{"id":%d,"Text":%q}`, n.ID, n.Text) + lineEnd + pick(r, "", "", " "+lineEnd)
		if badLine == 0 {
			notes = append(notes, n)
		}
	}
	return text, notes, badLine
}

func TestRecordsAndTheFirstErrorAreTheSameAtEverySize(t *testing.T) {
	for seed := range uint64(12) {
		r, dir := randomFor(seed, 0), t.TempDir()
		read, random := reader[note](dist.CSV[note]), randomCSV
		if seed%4 == 3 {
			read, random = dist.JSONLines[note], randomJSON
		}
		var want []note
		var place string
		for i := range 1 + r.IntN(4) {
			text, notes, badLine := random(r)
			path := writeText(fmt.Sprint(dir, "/", i), pick(r, text, text, text, "\ufeff"+text, packtest.Gzip(text), packtest.UTF16(text, false)))
			if place == "" {
				want = append(want, notes...)
			}
			if place == "" && badLine > 0 {
				place = fmt.Sprintf("%s:%d: column ", path, badLine)
			}
		}
		var firstCause string
		for size := 1; size <= 9; size++ {
			got, cause := recordsOf(t, layout{Size: size, Hosts: pick(r, 1, 1, 1, 3), Chaos: r.IntN(8) == 0, Seed: seed}, read, dir)
			if size == 1 {
				firstCause = cause
			} else if place != "" {
				got = got[:min(len(got), len(want))] // later members have read on
			}
			if !slices.Equal(got, want) || cause != firstCause || !strings.HasPrefix(cause, place) || place == "" && cause != "" {
				t.Fatalf("seed %d, %d PEs: got %d records and %q, want %d and %q at %q", seed, size, len(got), cause, len(want), firstCause, place)
			}
		}
	}
}

func TestRecordsOfAPipeKeepTheirPlace(t *testing.T) {
	dir := t.TempDir()
	rows := func(from int) (text string) {
		for i := range 100 {
			text += fmt.Sprintln(from + i)
		}
		return "id\n" + text
	}
	for firstInWorld := range 4 {
		in, out, err := os.Pipe()
		must.Do(err)
		must.Get(out.WriteString(rows(100)))
		must.Do(out.Close())
		paths, got := []string{writeText(dir+"/a", rows(0)), fmt.Sprint("/dev/fd/", in.Fd()), writeText(dir+"/b", rows(200))}, make([][]int, 4)
		layout{Size: 4}.run(t, func(pe *shmem.PE) {
			team := must.Get(pe.World().Split(0, (pe.Rank()+firstInWorld)%4))
			must.Do(dist.CSV(team, paths, func(r struct{ ID int }) error {
				got[team.Rank()] = append(got[team.Rank()], r.ID)
				return nil
			}))
		})
		must.Do(in.Close())
		if all := slices.Concat(got...); len(all) != 300 || !slices.IsSorted(all) {
			t.Errorf("got %v", got)
		}
	}
}

func TestAnErrorOfFHasTheRecordsFirstLine(t *testing.T) {
	path, refusal := writeText(t.TempDir()+"/in", "id,text,more\n1,\"a\nb\",\n2,\"c\nd\",\n3,,\n"), errors.New("no")
	everywhere(t, func(_ *testing.T, pe *shmem.PE) {
		isMine := false
		err := dist.CSV(pe.World(), []string{path}, func(n note) error {
			if n.ID == 1 {
				return nil
			}
			isMine = isMine || n.ID == 2
			return refusal
		})
		check("error", errorPrefix.ReplaceAllString(err.Error(), ""), path+":4: no")
		check("is wrapped", errors.Is(err, refusal), isMine)
	})
}

func TestRecordsNeedTextAndAFunction(t *testing.T) {
	for _, read := range []reader[note]{dist.CSV[note], dist.JSONLines[note]} {
		wantCause(t, read, "PK\x03\x04\x00\x00", "in is not text")
		wantCause(t, func(t *shmem.Team, paths []string, _ func(note) error) error { return read(t, paths, nil) }, "", "f ")
		wantRecords(t, read, "")
		wantRecords(t, read, "\ufeff\n \n")
	}
}
