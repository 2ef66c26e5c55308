package bar

import (
	"fmt"
	"strings"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/farside/farside/internal/launch/hub"
)

const widestGauge, narrowestGauge = 40, 8

// text returns the bar in at most so many columns. It leaves out the parts that do not fit.
func text(p hub.Progress, columns int) string {
	done := fmt.Sprintf("% .1f", decor.SizeB1000(p.Done))
	if p.HasStream {
		rate := fmt.Sprintf("% .1f/s", decor.SizeB1000(p.Rate))
		return firstToFit(columns, "reading  "+done+"  "+rate, done+"  "+rate, done)
	}
	p.Done = min(p.Done, p.Total) // the PEs write them one after the other
	percent := fmt.Sprintf("%3d%%", int(100*float64(p.Done)/float64(max(p.Total, 1))))
	bytes, left := fmt.Sprintf("  %s / % .1f", done, decor.SizeB1000(p.Total)), ""
	if p.Left != hub.Unknown {
		left = "  " + (p.Left + time.Second - 1).Truncate(time.Second).String() + " left"
	}
	head := "reading " + percent + " "
	if room := columns - len(head+bytes+left); room >= narrowestGauge {
		return head + gauge(p, min(room, widestGauge, max(columns/3, narrowestGauge))) + bytes + left
	}
	return firstToFit(columns, percent+bytes+left, percent+left, percent)
}

func gauge(p hub.Progress, columns int) string {
	var drawn strings.Builder
	_ = mpb.BarStyle().Build().Fill(&drawn, decor.Statistics{AvailableWidth: columns, Current: p.Done, Total: p.Total}) // a Builder cannot fail
	return drawn.String()
}

func firstToFit(columns int, texts ...string) string {
	for _, text := range texts {
		if len(text) <= columns {
			return text
		}
	}
	return ""
}
