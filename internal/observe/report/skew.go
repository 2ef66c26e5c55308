package report

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// A PE stands out from this multiple of the mean. Of two PEs, none can reach twice the mean.
	skewFrom = 1.5
	// Below this many bytes in all, a few flags would look like skew.
	leastSkewedBytes = 64 << 10
)

func (s *Summary) skewFinding() string {
	if s.missingFinding() != "" || s.hasStoppedUnevenly() {
		return ""
	}
	parts := []string{
		s.describeSkew("receives", func(p *pe) float64 { return p.received }),
		s.describeSkew("sends", func(p *pe) float64 { return p.sent }),
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// hasStoppedUnevenly reports whether a trace has much more of some PEs than of others, as each host stops by itself.
func (s *Summary) hasStoppedUnevenly() bool {
	return s.limit > 0 && slices.ContainsFunc(s.pes, func(p pe) bool { return (p.end-s.start)*skewFrom < s.duration() })
}

func (s *Summary) describeSkew(verb string, bytesOf func(*pe) float64) string {
	top, most, total := 0, 0.0, 0.0
	for rank := range s.pes {
		bytes := bytesOf(&s.pes[rank])
		total += bytes
		if bytes > most {
			top, most = rank, bytes
		}
	}
	share := ratio(most, total)
	times := share * float64(len(s.pes))
	if total < leastSkewedBytes || times < skewFrom {
		return ""
	}
	return fmt.Sprintf("PE %d %s %s of the bytes, %s times the mean", top, verb, formatShare(share), strings.TrimSuffix(fmt.Sprintf("%.1f", times), ".0"))
}
