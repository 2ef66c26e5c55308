package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Version is that of the file's format.
const Version = 1

type versioned struct {
	Version int `json:"farside_profile"`
}

// Write writes the profile as one line.
func (p *Profile) Write(w io.Writer) error {
	return json.NewEncoder(w).Encode(struct {
		versioned
		*Profile
	}{versioned{Version}, p})
}

// Read reads a profile. Every rank and group in it lies within the job, and no time is negative.
func Read(r io.Reader) (*Profile, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	var head versioned
	p := new(Profile)
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return nil, fmt.Errorf("it is cut short, or is no profile: %w", err)
	case head.Version < 1:
		return nil, errors.New("it is no profile")
	case head.Version > Version:
		return nil, fmt.Errorf("it is a profile of version %d, and this Farside reads up to version %d", head.Version, Version)
	}
	if err = json.Unmarshal(text, p); err == nil {
		err = p.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the profile is damaged: %w", err)
	}
	return p, nil
}

func (p *Profile) validate() error {
	if p.Size < 1 || p.Size > MostPEs {
		return fmt.Errorf("it is of %d PEs", p.Size)
	}
	if len(p.Sent) != p.Size || len(p.Received) != p.Size {
		return fmt.Errorf("sent and received do not have %d numbers each", p.Size)
	}
	last := -1
	for _, pe := range p.PEs {
		if pe.Rank <= last || pe.Rank >= p.Size || min(pe.Elapsed, pe.Moving, pe.Waiting, pe.Setup) < 0 {
			return fmt.Errorf("PE %d is out of place, or has a negative time", pe.Rank)
		}
		last = pe.Rank
	}
	for i := range p.Sites {
		s := &p.Sites[i]
		isWrong := func(share Share) bool {
			return share.Rank < 0 || share.Rank >= p.Size || !share.isValid() || share.Calls > s.Calls
		}
		if !s.isValid() || s.Estimated < 0 || s.PEs < 0 || slices.ContainsFunc(slices.Concat(s.Most, s.Least), isWrong) {
			return fmt.Errorf("site %d has impossible totals", i)
		}
	}
	lastGroup := (p.Size - 1) / p.Group()
	for _, f := range p.Traffic {
		if min(f.From, f.To) < 0 || max(f.From, f.To) > lastGroup {
			return fmt.Errorf("the traffic from %d to %d is outside the job", f.From, f.To)
		}
	}
	return nil
}

func (t Totals) isValid() bool { return t.Waiting >= 0 && t.Time >= t.Waiting }
