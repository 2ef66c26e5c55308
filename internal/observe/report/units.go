package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// scaled writes x, which is in the first unit, with about three digits.
func scaled(x, step float64, units ...string) string {
	for ; x >= step && len(units) > 1; units = units[1:] {
		x /= step
	}
	if x >= 100 {
		return fmt.Sprintf("%.0f %s", x, units[0])
	}
	return fmt.Sprintf("%.3g %s", x, units[0])
}

func formatBytes(n float64) string {
	return scaled(n, 1024, "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
}

func formatTime(microseconds float64) string {
	if microseconds < 0.0005 {
		return "0 ns"
	}
	if hours := microseconds / 3600e6; hours >= 1 {
		return scaled(hours, 1, "h")
	}
	return scaled(microseconds*1000, 1000, "ns", "µs", "ms", "s")
}

func microseconds(d time.Duration) float64 { return float64(d) / 1000 }

func formatDuration(d time.Duration) string { return formatTime(microseconds(d)) }

func formatShare(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// formatSmallShare keeps shares of a few percent apart.
func formatSmallShare(share float64) string {
	if share < 0.0995 {
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return formatShare(share)
}

func formatCount(n uint64) string {
	digits := strconv.FormatUint(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n uint64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return formatCount(n) + " " + noun
}

// printable replaces what could steer a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
