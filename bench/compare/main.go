// Compare runs benchmark programs in turn, and prints their times and ratios.
//
//	compare [-repeat N] [-whole ROW] [-worst-first] [-kinds] -peer NAME=COMMAND NAME=COMMAND...
//
// Each command prints lines of a row's name and its nanoseconds. With -whole,
// the command's own running time is the one row. A row's figure is the median
// over the repeats. The commands take turns, so that a machine whose speed
// drifts treats them alike. A row whose name ends in * is left out of the mean.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const runTimeout = 3 * time.Minute

// A contender is a command and the times that it has reported.
type contender struct {
	name, command string
	rows          []string
	times         map[string][]float64
}

func newContender(spec string) *contender {
	name, command, _ := strings.Cut(spec, "=")
	return &contender{name: name, command: command, times: map[string][]float64{}}
}

func (c *contender) run(wholeRow string) error {
	ctx, cancel := context.WithTimeout(context.Background(), runTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+c.command)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // a launcher then stops its PEs
	cmd.WaitDelay = 10 * time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", c.command, err, stderr.Bytes())
	}
	if wholeRow != "" {
		c.record(wholeRow, float64(time.Since(start)))
		return nil
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			if ns, err := strconv.ParseFloat(fields[1], 64); err == nil {
				c.record(fields[0], ns)
			}
		}
	}
	if len(c.rows) == 0 {
		return fmt.Errorf("%s printed no rows", c.command)
	}
	return nil
}

func (c *contender) record(row string, ns float64) {
	if c.times[row] == nil {
		c.rows = append(c.rows, row)
	}
	c.times[row] = append(c.times[row], ns)
}

// median returns the row's figure, or zero if there is none.
func (c *contender) median(row string) float64 {
	if c.times[row] == nil {
		return 0
	}
	return median(c.times[row])
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func compare() error {
	repeat := flag.Int("repeat", 5, "how often to run each command")
	whole := flag.String("whole", "", "time the whole command, as a row of this name")
	worstFirst := flag.Bool("worst-first", false, "sort the rows by their ratio to the peer")
	byKind := flag.Bool("kinds", false, "end with a summary for each kind of work between hosts")
	peerSpec := flag.String("peer", "", "NAME=COMMAND of the library to beat")
	flag.Parse()
	var subjects []*contender
	for _, spec := range flag.Args() {
		subjects = append(subjects, newContender(spec))
	}
	if len(subjects) == 0 || *peerSpec == "" {
		return errors.New("it needs a -peer, and a NAME=COMMAND to time")
	}
	peer := newContender(*peerSpec)
	for range *repeat {
		for _, c := range append(slices.Clone(subjects), peer) {
			if err := c.run(*whole); err != nil {
				return err
			}
		}
	}
	for _, subject := range subjects {
		if *worstFirst {
			lead := func(row string) float64 { return peer.median(row) / subject.median(row) }
			slices.SortStableFunc(subject.rows, func(a, b string) int { return cmp.Compare(lead(a), lead(b)) })
		}
		fmt.Println(table(subject, peer))
	}
	for _, subject := range subjects {
		if *byKind {
			fmt.Println(kindsTable(subject, peer))
		}
	}
	return nil
}

func main() {
	if err := compare(); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}
