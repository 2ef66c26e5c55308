package main

import (
	"fmt"
	"math"
	"strings"
)

// table lays out a subject's nanoseconds beside the peer's, as Markdown.
func table(subject, peer *contender) string {
	width := len("geometric mean")
	for _, row := range subject.rows {
		width = max(width, len(row))
	}
	var out strings.Builder
	line := func(row, ours, theirs, ratio string) {
		fmt.Fprintf(&out, "| %-*s | %12s | %12s | %15s |\n", width, row, ours, theirs, ratio)
	}
	line("row", subject.name, peer.name, "times as fast")
	line("---", "---:", "---:", "---:")
	sumOfLogs, counted := 0.0, 0.0
	for _, row := range subject.rows {
		ours, theirs := subject.median(row), peer.median(row)
		if theirs == 0 {
			line(row, nanoseconds(ours), "", "")
			continue
		}
		line(row, nanoseconds(ours), nanoseconds(theirs), fmt.Sprintf("%.2f", theirs/ours))
		if !strings.HasSuffix(row, "*") {
			sumOfLogs += math.Log(theirs / ours)
			counted++
		}
	}
	if counted > 1 {
		line("geometric mean", "", "", fmt.Sprintf("%.2f", math.Exp(sumOfLogs/counted)))
	}
	return out.String()
}

func nanoseconds(ns float64) string {
	if ns < 100 {
		return fmt.Sprintf("%.1f", ns)
	}
	return fmt.Sprintf("%.0f", ns)
}
