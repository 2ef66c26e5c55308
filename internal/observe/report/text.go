package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
)

var trailingSpaces = regexp.MustCompile(` +\n`)

// Text returns a summary for a terminal.
func (s *Summary) Text() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, s.headline())
	for _, f := range s.findings() {
		fmt.Fprintf(table, "%s\t%s\n", f.Topic, f.Text)
	}
	for _, rows := range [][][]string{s.lineTable(), s.lateTable(), s.callTable()} {
		if len(rows) > 1 {
			fmt.Fprintln(table)
			for _, cells := range rows {
				fmt.Fprintln(table, strings.Join(cells, "\t"))
			}
		}
	}
	_ = table.Flush() // a Builder does not fail
	return trailingSpaces.ReplaceAllString(out.String(), "\n")
}

// lineTable shows callers only where they divide a line's time.
func (s *Summary) lineTable() [][]string {
	rows := [][]string{{"Costliest lines", "Call", "Calls", "Time", "Share", "Bytes", "Most on"}}
	for _, l := range s.lineRows(8, 3) {
		rows = append(rows, []string{l.Places[0].String(), l.Call, l.Calls, l.Time, l.Share, l.Bytes, l.Most})
		for _, c := range l.Callers {
			rows = append(rows, []string{"  from " + c.Places[0].String(), "", c.Calls, c.Time, c.Share, c.Bytes, c.Most})
		}
	}
	return rows
}

func (s *Summary) lateTable() [][]string {
	rows := [][]string{{"Late for a collective", "Call", "Late by", "Each call", "Who"}}
	for _, l := range s.lateRows(5) {
		where := l.Places[0].String()
		if len(l.Places) > 1 {
			where = l.Places[0].Line + " from " + l.Places[1].Line
		}
		rows = append(rows, []string{where, l.Call, l.By, l.Each, l.Who})
	}
	return rows
}

func (s *Summary) callTable() [][]string {
	const longest = 4
	rows := [][]string{{"Costliest calls", "Calls", "Time", "Mean", longest: "Longest", "Bytes"}}
	for _, c := range s.callRows(5) {
		rows = append(rows, []string{c.Name, c.Calls, c.Time, c.Mean, c.Longest, c.Bytes})
	}
	for i := 0; s.isProfile && i < len(rows); i++ {
		rows[i] = slices.Delete(rows[i], longest, longest+1)
	}
	return rows
}
