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
	var page, pprof string
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Sum up a job's profiles or traces, and write a page that shows where time and bytes went",
		Example: `  farside run -n 4 --profile out.json ./program   # or --trace
  farside report out.json
  farside report out.json out.pe*.json   # a job on several hosts
  farside report out.json --pprof out.pprof && go tool pprof -top out.pprof`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("report needs a profile or a trace (see farside report --help)")
			}
			title := filepath.Base(args[0])
			outputs := []reportOutput{{
				cmp.Or(page, strings.TrimSuffix(args[0], ".json")+".html"),
				func(s *report.Summary, w io.Writer) error { return s.WriteHTML(w, title) },
			}}
			if pprof != "" {
				outputs = append(outputs, reportOutput{pprof, (*report.Summary).WritePprof})
			}
			return writeReport(cmd.OutOrStdout(), args, outputs)
		},
	}
	cmd.Flags().StringVarP(&page, "output", "o", "", "the page's `file` (default: the first FILE, with .html for .json)")
	cmd.Flags().StringVar(&pprof, "pprof", "", "also write the call sites to this `file`, in pprof's format")
	return cmd
}

type reportOutput struct {
	path  string
	write func(*report.Summary, io.Writer) error
}

// checkDistinct refuses a file that would be counted twice, or written over.
func checkDistinct(inputs []string, outputs []reportOutput) error {
	var seen []os.FileInfo
	isSeen := func(info os.FileInfo) bool {
		return slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) })
	}
	for _, path := range inputs {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if isSeen(info) {
			return fmt.Errorf("%s is given twice", path)
		}
		seen = append(seen, info)
	}
	for i, o := range outputs {
		if info, err := os.Stat(o.path); err == nil && isSeen(info) {
			return fmt.Errorf("the report would replace %s, which it reads", o.path)
		}
		if i > 0 && filepath.Clean(o.path) == filepath.Clean(outputs[0].path) {
			return fmt.Errorf("%s cannot hold both the page and pprof's format", o.path)
		}
	}
	return nil
}

func writeReport(stdout io.Writer, inputs []string, outputs []reportOutput) error {
	if err := checkDistinct(inputs, outputs); err != nil {
		return err
	}
	var input report.Input
	for _, path := range inputs {
		if err := addFile(&input, path); err != nil {
			return err
		}
	}
	summary := input.Summary()
	if _, err := fmt.Fprintln(stdout, summary.Text()); err != nil {
		return err
	}
	for _, o := range outputs {
		var content bytes.Buffer
		if err := o.write(summary, &content); err != nil {
			return err
		}
		if err := os.WriteFile(o.path, content.Bytes(), 0o666); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(stdout, "Wrote", o.path); err != nil {
			return err
		}
	}
	return nil
}

func addFile(input *report.Input, path string) error {
	file, err := os.Open(path)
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
	if err := input.Add(textfile.Decode(bufio.NewReaderSize(r, 1<<18))); err != nil {
		return fmt.Errorf("%s: %w", path, err)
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
		fmt.Fprintf(os.Stderr, "\rReading: %d MiB", p.done>>20)
		if p.size > 0 {
			fmt.Fprintf(os.Stderr, ", %d%%", 100*p.done/p.size)
		}
	}
	return n, err
}
