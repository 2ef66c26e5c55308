package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/farside/farside/internal/tools/testjob"
)

func TestMain(m *testing.M) { testjob.Main(m) }

// genome has headers that look like sequences, and lines of any length.
func genome(seed uint64, lines int) string {
	random, text := rand.New(rand.NewPCG(seed, 1)), []byte("\ufeff>first\r\n")
	for range lines {
		if random.IntN(10) == 0 {
			text = append(text, '>')
		}
		for range random.IntN(90) {
			text = append(text, (strings.Repeat("AAAAAACGTacgt", 8) + "N")[random.IntN(105)])
		}
		text = append(text, []string{"\n", "\r\n"}[random.IntN(2)]...)
	}
	return string(text) + "ACGT"
}

func serial(text string, k int) string {
	counts, total, unique := map[string]int{}, 0, 0
	for _, record := range strings.Split(text, ">")[1:] {
		_, lines, _ := strings.Cut(record, "\n")
		sequence := strings.ToUpper(strings.Join(strings.Fields(lines), ""))
		for i := 0; i+k <= len(sequence); i++ {
			if word := sequence[i : i+k]; !strings.Contains(word, "N") {
				counts[word]++
			}
		}
	}
	for _, count := range counts {
		total += count
		if count == 1 {
			unique++
		}
	}
	answer := fmt.Sprintf("%d %d-mers, %d distinct, %d seen once\n", total, k, len(counts), unique)
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for _, word := range words[:min(10, len(words))] {
		answer += fmt.Sprintln(word, counts[word])
	}
	return answer
}

func packed(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	fmt.Fprint(w, text)
	w.Close()
	return b.String()
}

func input(t *testing.T, name, text string) string {
	if strings.HasSuffix(name, "gz") {
		text = packed(text)
	}
	return testjob.WriteFile(filepath.Join(t.TempDir(), name), text)
}

func TestCountsAsOneLoopDoes(t *testing.T) {
	for i, c := range []struct {
		pes, k, block int
		name          string
	}{{1, 21, 1 << 20, "a.fa"}, {3, 21, 7, "a.fa"}, {2, 32, 1, "a.fa"}, {5, 1, 100, "a.fa"}, {3, 5, 64, "a.fa.bgz"}, {4, 21, 1 << 20, "a.fa.gz"}} {
		text := genome(uint64(i), 50)
		got := testjob.Run(t, c.pes, testjob.Build(t, "."), "-k", fmt.Sprint(c.k), "-block", fmt.Sprint(c.block), input(t, c.name, text)).Output(t)
		if want := serial(text, c.k); got != want {
			t.Errorf("%+v: got\n%swant\n%s", c, got, want)
		}
	}
	if got := testjob.Run(t, 2, testjob.Build(t, "."), input(t, "empty.fa", "")).Output(t); got != serial("", 21) {
		t.Errorf("an empty file gave %q", got)
	}
}

func TestResumesAtAnotherSizeAfterAKill(t *testing.T) {
	for _, name := range []string{"a.fa", "a.fa.gz"} {
		text, program, saved := genome(1, 2000), testjob.Build(t, "."), filepath.Join(t.TempDir(), "counts")
		path := input(t, name, text)
		job := testjob.Start(t, testjob.Command(t, 2, program, "-checkpoint", saved, "-every", "0", "-block", "30", path))
		for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			if info, err := os.Stat(saved); err == nil && info.Size() > 2000 {
				break
			}
		}
		if err := job.Cmd.Process.Signal(os.Interrupt); err != nil || job.Wait().Status == 0 {
			t.Fatalf("the job was not stopped: %v", err)
		}
		for _, pes := range []int{3, 1} { // the second finds the work done
			if got, want := testjob.Run(t, pes, program, "-checkpoint", saved, path).Output(t), serial(text, 21); got != want {
				t.Errorf("%s on %d PEs: got\n%swant\n%s", name, pes, got, want)
			}
		}
		testjob.Run(t, 2, program, "-checkpoint", saved, "-k", "20", path).WantFailure(t, ".*counts holds 21-mers, not 20-mers")
		other := input(t, name, strings.Replace(text, "AA", "AC", 1))
		testjob.Run(t, 2, program, "-checkpoint", saved, other).WantFailure(t, ".*counts holds the counts of another input than .*")
	}
}

func TestRefusesBadInput(t *testing.T) {
	program, whole := testjob.Build(t, "."), packed(genome(1, 500))
	cut := testjob.WriteFile(filepath.Join(t.TempDir(), "cut.gz"), whole[:len(whole)/2])
	testjob.Run(t, 2, program, cut).WantFailure(t, ".*cut.gz: unexpected EOF")
	testjob.Run(t, 2, program, input(t, "a.fq", "@read\nACGT\n")).WantFailure(t, ".*a.fq is not a FASTA file.*")
	testjob.Run(t, 2, program, t.TempDir()).WantFailure(t, ".* is not a regular file")
	testjob.Run(t, 2, program, "-k", "33", cut).WantFailure(t, ".*usage: .*")
}
