package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/report"
)

func newReportCommand() *cobra.Command {
	var page string
	cmd := &cobra.Command{
		Use:     "report TRACE",
		Short:   "Sum up a trace, and write a page that shows where time and bytes went",
		Example: "  farside run -n 4 --trace out.json ./program\n  farside report out.json",
		Args:    oneFile("trace"),
		RunE: func(cmd *cobra.Command, args []string) error {
			trace := args[0]
			return writeReport(cmd.OutOrStdout(), trace, cmp.Or(page, strings.TrimSuffix(trace, ".json")+".html"))
		},
	}
	cmd.Flags().StringVarP(&page, "output", "o", "", "the page's `file` (default: the trace's, with .html for .json)")
	return cmd
}

func writeReport(stdout io.Writer, trace, page string) error {
	file, err := os.Open(trace)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if existing, err := os.Stat(page); err == nil && os.SameFile(info, existing) {
		return fmt.Errorf("the page would replace the trace %s", trace)
	}
	summary, err := readTrace(file, info.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", trace, err)
	}
	if _, err := io.WriteString(stdout, summary.Text()); err != nil {
		return err
	}
	var html bytes.Buffer
	if err := summary.WriteHTML(&html, filepath.Base(trace)); err != nil {
		return err
	}
	if err := os.WriteFile(page, html.Bytes(), 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "\nWrote %s\n", page)
	return err
}

func readTrace(r io.Reader, size int64) (*report.Summary, error) {
	if _, err := unix.IoctlGetTermios(unix.Stderr, unix.TCGETS); err == nil {
		r = &readProgress{Reader: r, size: size}
		defer fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	return report.Read(bufio.NewReaderSize(r, 1<<18))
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
