package report

import (
	"cmp"
	"io"

	pprof "github.com/google/pprof/profile"

	"github.com/farside/farside/internal/observe/site"
)

// WritePprof writes a sample for each site, whose innermost function is the call.
func (s *Summary) WritePprof(w io.Writer) error {
	b := pprofBuilder{locations: map[site.Frame]*pprof.Location{}, functions: map[[2]string]*pprof.Function{}}
	b.SampleType = []*pprof.ValueType{
		{Type: "calls", Unit: "count"}, {Type: "bytes", Unit: "bytes"}, {Type: "waiting", Unit: "nanoseconds"}, {Type: "time", Unit: "nanoseconds"},
	}
	b.DefaultSampleType, b.DurationNanos, b.Comments = "time", int64(s.duration()*1000), []string{s.headline()}
	for _, f := range withText(s.gaps()) {
		b.Comments = append(b.Comments, f.Topic+": "+f.Text)
	}
	// This tells pprof that it has no binary to look for.
	b.Mapping = []*pprof.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}}
	for i := range s.sites {
		at := &s.sites[i]
		sample := &pprof.Sample{
			Location: []*pprof.Location{b.location(site.Frame{Function: at.Call})},
			Value:    []int64{int64(at.Calls), int64(at.Bytes), int64(at.Waiting), int64(at.Time)},
			Label:    map[string][]string{"category": {at.Category}},
		}
		for _, f := range at.Stack {
			sample.Location = append(sample.Location, b.location(f))
		}
		b.Sample = append(b.Sample, sample)
	}
	return b.Write(w)
}

type pprofBuilder struct {
	pprof.Profile
	locations map[site.Frame]*pprof.Location
	functions map[[2]string]*pprof.Function // by name and file
}

func (b *pprofBuilder) location(f site.Frame) *pprof.Location {
	if b.locations[f] == nil {
		line := pprof.Line{Function: b.function(cmp.Or(f.Function, addressOf(f)), f.File), Line: int64(f.Line)}
		b.locations[f] = &pprof.Location{ID: uint64(len(b.Location) + 1), Mapping: b.Mapping[0], Address: f.Address, Line: []pprof.Line{line}}
		b.Location = append(b.Location, b.locations[f])
	}
	return b.locations[f]
}

func (b *pprofBuilder) function(name, file string) *pprof.Function {
	key := [2]string{name, file}
	if b.functions[key] == nil {
		b.functions[key] = &pprof.Function{ID: uint64(len(b.Function) + 1), Name: name, Filename: file}
		b.Function = append(b.Function, b.functions[key])
	}
	return b.functions[key]
}
