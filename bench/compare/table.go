package main

import (
	"fmt"
	"math"
	"strings"
)

// A column compares the subject with another contender.
type column struct {
	other   *contender
	heading string
	ratio   func(subject, other float64) float64
	logs    []float64
}

// table lays out a subject's nanoseconds beside the others', as Markdown.
func table(subject, peer, limit *contender) string {
	var columns []*column
	if peer != nil {
		columns = append(columns, &column{other: peer, heading: "times as fast", ratio: func(s, o float64) float64 { return o / s }})
	}
	if limit != nil {
		columns = append(columns, &column{other: limit, heading: "times the limit", ratio: func(s, o float64) float64 { return s / o }})
	}
	width := len("geometric mean")
	for _, row := range subject.rows {
		width = max(width, len(row))
	}
	var out strings.Builder
	line := func(first, second string, cells func(*column) (string, string)) {
		fmt.Fprintf(&out, "| %-*s | %12s |", width, first, second)
		for _, c := range columns {
			time, ratio := cells(c)
			fmt.Fprintf(&out, " %12s | %15s |", time, ratio)
		}
		out.WriteByte('\n')
	}
	line("row", subject.name, func(c *column) (string, string) { return c.other.name, c.heading })
	line("---", "---:", func(*column) (string, string) { return "---:", "---:" })
	for _, row := range subject.rows {
		line(row, nanoseconds(subject.median(row)), func(c *column) (string, string) {
			other := c.other.median(row)
			if other == 0 {
				return "", ""
			}
			ratio := c.ratio(subject.median(row), other)
			if !strings.HasSuffix(row, "*") {
				c.logs = append(c.logs, math.Log(ratio))
			}
			return nanoseconds(other), fmt.Sprintf("%.2f", ratio)
		})
	}
	if len(subject.rows) > 1 && len(columns) > 0 {
		line("geometric mean", "", func(c *column) (string, string) {
			sum := 0.0
			for _, log := range c.logs {
				sum += log
			}
			return "", fmt.Sprintf("%.2f", math.Exp(sum/float64(len(c.logs))))
		})
	}
	return out.String()
}

func nanoseconds(ns float64) string {
	if ns < 100 {
		return fmt.Sprintf("%.1f", ns)
	}
	return fmt.Sprintf("%.0f", ns)
}
