package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/textfile"
	"github.com/farside/farside/internal/observe/report"
)

func newReportCommand() *cobra.Command {
	var page string
	cmd := &cobra.Command{
		Use:     "report TRACE...",
		Short:   "Sum up a job's traces, and write a page that shows where time and bytes went",
		Example: "  farside run -n 4 --trace out.json ./program\n  farside report out.json\n  farside report out.json out.pe*.json   # a job on several hosts",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("report needs one trace or more (see farside report --help)")
			}
			return writeReport(cmd.OutOrStdout(), args, cmp.Or(page, strings.TrimSuffix(args[0], ".json")+".html"))
		},
	}
	cmd.Flags().StringVarP(&page, "output", "o", "", "the page's `file` (default: the first trace's, with .html for .json)")
	return cmd
}

// checkDistinct refuses a trace that would be counted twice, or lost under the page.
func checkDistinct(traces []string, page string) error {
	existing, _ := os.Stat(page) // nil is the same as no file
	var seen []os.FileInfo
	for _, trace := range traces {
		info, err := os.Stat(trace)
		switch {
		case err != nil:
			return err
		case os.SameFile(info, existing):
			return fmt.Errorf("the page would replace the trace %s", trace)
		case slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }):
			return fmt.Errorf("the trace %s is given twice", trace)
		}
		seen = append(seen, info)
	}
	return nil
}

func writeReport(stdout io.Writer, traces []string, page string) error {
	if err := checkDistinct(traces, page); err != nil {
		return err
	}
	summary := report.NewSummary()
	for _, trace := range traces {
		if err := addTrace(summary, trace); err != nil {
			return err
		}
	}
	if _, err := io.WriteString(stdout, summary.Text()); err != nil {
		return err
	}
	var html bytes.Buffer
	if err := summary.WriteHTML(&html, filepath.Base(traces[0])); err != nil {
		return err
	}
	if err := os.WriteFile(page, html.Bytes(), 0o666); err != nil {
		return err
	}
	_, err := fmt.Fprintf(stdout, "\nWrote %s\n", page)
	return err
}

func addTrace(summary *report.Summary, trace string) error {
	file, err := os.Open(trace)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var r io.Reader = file
	if _, err := unix.IoctlGetTermios(unix.Stderr, unix.TCGETS); err == nil {
		r = &readProgress{Reader: r, size: info.Size()}
		defer fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	if err := summary.Add(textfile.Decode(bufio.NewReaderSize(r, 1<<18))); err != nil {
		return fmt.Errorf("%s: %w", trace, err)
	}
	return nil
}

// A readProgress shows on stderr how far a file has been read.
type readProgress struct {
	io.Reader
	done, size int64 // a pipe has no size
	shown      time.Time
}

func (p *readProgress) Read(buffer []byte) (int, error) {
	n, err := p.Reader.Read(buffer)
	p.done += int64(n)
	if time.Since(p.shown) > 200*time.Millisecond {
		p.shown = time.Now()
		fmt.Fprintf(os.Stderr, "\rReading the trace: %d MiB", p.done>>20)
		if p.size > 0 {
			fmt.Fprintf(os.Stderr, ", %d%%", 100*p.done/p.size)
		}
	}
	return n, err
}
