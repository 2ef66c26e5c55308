package report

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle template.CSS
	//go:embed heatmap.js
	pageScript template.JS
)

type timeColumn struct {
	Name, Calls string
	Tick        *int // the rank to write below it, if there is room
	Parts       [activities]timePart
}

type timePart struct {
	Activity, Time, Share string
	Height                float64 // percent of the tallest column
}

type sizeRow struct {
	Range, Count string
	Width        float64 // percent of the commonest
}

// heatMaps is what heatmap.js draws.
type heatMaps struct {
	Names []string    `json:"names"`
	Group int         `json:"group"`
	Step  int         `json:"step"` // rows between ticks
	Bytes [][]float64 `json:"bytes"`
	Calls [][]float64 `json:"calls"`
}

// WriteHTML writes a page that needs no other file.
func (s *Summary) WriteHTML(w io.Writer, title string) error {
	page, err := template.New("").Parse(pageSource)
	if err != nil {
		return err
	}
	side := s.groups()
	maps := heatMaps{Group: s.traffic.group, Step: 1, Bytes: s.traffic.bytes.rows(side), Calls: s.traffic.calls.rows(side)}
	for side > 16*maps.Step || maps.Step > 1 && side > 8*maps.Step {
		maps.Step *= 2
	}
	for group := range side {
		maps.Names = append(maps.Names, s.groupName(group))
	}
	columns, tallest := s.timeColumns(maps.Step)
	return page.Execute(w, map[string]any{
		"Title": title, "Style": pageStyle, "Script": pageScript,
		"Headline": s.headline(), "Findings": s.findings(), "HasCalls": s.calls > 0,
		"Maps": maps, "Activities": activityNames, "Columns": columns, "IsDense": side > 64,
		"Ticks": []string{formatTime(tallest), formatTime(tallest / 2), "0"},
		"Lines": s.lineRows(10, 4), "Late": s.lateRows(8), "IsProfile": s.isProfile,
		"Calls": s.callRows(15), "Sizes": s.sizeRows(),
	})
}

func (s *Summary) timeColumns(step int) (columns []timeColumn, tallest float64) {
	splits := make([]split, s.groups())
	for group := range splits {
		first, end := s.members(group)
		splits[group] = meanSplit(s.pes[first:end])
		tallest = max(tallest, splits[group].total())
	}
	for group, times := range splits {
		first, end := s.members(group)
		calls := uint64(0)
		for _, p := range s.pes[first:end] {
			calls += p.calls
		}
		column := timeColumn{Name: s.groupName(group), Calls: formatCount(calls)}
		if group%step == 0 {
			column.Tick = &first
		}
		for a := range activities {
			column.Parts[a] = timePart{activityNames[a], formatTime(times[a]), formatShare(times.share(a)), 100 * ratio(times[a], tallest)}
		}
		columns = append(columns, column)
	}
	return columns, tallest
}

// sizeRows has a row for each power of two from the smallest message to the largest.
func (s *Summary) sizeRows() (rows []sizeRow) {
	counts := s.sizes[:]
	for len(counts) > 0 && counts[len(counts)-1] == 0 {
		counts = counts[:len(counts)-1]
	}
	for length, count := range counts {
		if count == 0 && rows == nil {
			continue
		}
		least := math.Floor(math.Ldexp(1, length-1))
		label := formatBytes(least)
		if length > 1 {
			label += " to < " + formatBytes(2*least)
		}
		rows = append(rows, sizeRow{label, formatCount(count), 100 * float64(count) / float64(slices.Max(counts))})
	}
	return rows
}
