// Checkpoints saves and loads numbered generations of some data, or writes them as text.
//
//	checkpoints ACTION NUMBER FOLDER...
//
// Each PE works in the folder of its rank, or else in the last.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/farside/farside/dist"
	"github.com/farside/farside/shmem"
)

var actions = map[string]func(t *shmem.Team, n int) error{
	"save":        func(t *shmem.Team, n int) error { return save(t, "saved", n, 1) },
	"load":        func(t *shmem.Team, n int) error { return load(t, "saved", n, 1) },
	"save-large":  func(t *shmem.Team, n int) error { return save(t, "saved", n, large) },
	"load-large":  func(t *shmem.Team, n int) error { return load(t, "saved", n, large) },
	"save-series": saveSeries,
	"load-series": loadSeries,
	"write":       write,
	"read":        read,
	"cycle":       cycle,
	"take-turns":  takeTurns,
}

// large is the scale at which a member has more than a MiB.
const large = 100

func main() {
	shmem.Main(func(pe *shmem.PE) error {
		n, err := strconv.Atoi(os.Args[2])
		if err != nil {
			return err
		}
		if err := os.Chdir(os.Args[min(3+pe.Rank(), len(os.Args)-1)]); err != nil {
			return err
		}
		return actions[os.Args[1]](pe.World(), n)
	})
}

// partsOf returns a member's data. No part ends at the end of a page.
func partsOf(t *shmem.Team, generation, scale int) (numbers []int, names []string) {
	for i := range (1500 + 37*t.Rank()) * scale {
		numbers = append(numbers, generation<<32+t.Rank()<<24+i)
	}
	for i := range 300 + t.Rank() {
		names = append(names, fmt.Sprint(generation%10, t.Rank(), i))
	}
	return numbers, names
}

func save(t *shmem.Team, path string, generation, scale int) error {
	numbers, names := partsOf(t, generation, scale)
	return dist.Save(t, path, &numbers, &names)
}

func load(t *shmem.Team, path string, generation, scale int) error {
	var numbers []int
	var names []string
	if err := dist.Load(t, path, &numbers, &names); err != nil {
		return err
	}
	if wantNumbers, wantNames := partsOf(t, generation, scale); !slices.Equal(numbers, wantNumbers) || !slices.Equal(names, wantNames) {
		return fmt.Errorf("%s: want the data of generation %d, got other data of generation %d", path, generation, numbers[0]>>32)
	}
	return nil
}

// textOf returns a member's text. In the first generations it fits in a buffer.
func textOf(rank, generation int) string {
	return strings.Repeat(fmt.Sprintln("generation", generation, "of", rank), 1000*generation*generation+rank)
}

func write(t *shmem.Team, generation int) error {
	f, err := dist.Create(t, "text")
	if err != nil {
		return err
	}
	fmt.Fprint(f, textOf(t.Rank(), generation))
	return f.Close()
}

func read(t *shmem.Team, generation int) error {
	var want strings.Builder
	for rank := range t.Size() {
		want.WriteString(textOf(rank, generation))
	}
	got, err := os.ReadFile("text")
	if err == nil && string(got) != want.String() {
		return fmt.Errorf("want the text of generation %d, got %d bytes that start with %.20q", generation, len(got), got)
	}
	return err
}

func saveSeries(t *shmem.Team, n int) error {
	for i := range n {
		if err := save(t, strconv.Itoa(i), i, 1); err != nil {
			return err
		}
	}
	return nil
}

func loadSeries(t *shmem.Team, n int) error {
	var failures []error
	for i := range n {
		if err := load(t, strconv.Itoa(i), i, 1); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d of %d files do not load: %w", len(failures), n, failures[0])
	}
	return nil
}

// wantMissing also makes the client cache that there is no such file.
func wantMissing(t *shmem.Team, path string) error {
	if err := load(t, path, 0, 1); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(fmt.Errorf("%s should be missing", path), err)
	}
	return nil
}

// cycle loads each generation as soon as it is saved, in a folder that was missing a moment ago.
func cycle(t *shmem.Team, n int) error {
	const path = "new/saved"
	if err := wantMissing(t, path); err != nil {
		return err
	}
	if t.Rank() == 0 {
		if err := os.Mkdir("new", 0o777); err != nil {
			return err
		}
	}
	for i := range n {
		if err := save(t, path, i, 1); err != nil {
			return err
		}
		if err := load(t, path, i, 1); err != nil {
			return err
		}
	}
	return nil
}

// takeTurns has one PE after another save by itself, and each load by itself, as separate jobs would.
// They have nobody to compare their files with, and hard links keep the old versions readable.
func takeTurns(world *shmem.Team, n int) error {
	alone, err := world.Split(world.Rank(), 0)
	if err != nil {
		return err
	}
	if err := wantMissing(alone, "saved"); err != nil {
		return err
	}
	for i := range n {
		world.Barrier()
		if i%world.Size() == world.Rank() {
			if err := errors.Join(save(alone, "saved", i, 1), os.Link("saved", strconv.Itoa(i))); err != nil {
				return err
			}
		}
		world.Barrier()
		if err := load(alone, "saved", i, 1); err != nil {
			return err
		}
	}
	return nil
}
