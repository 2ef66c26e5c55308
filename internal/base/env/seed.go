package env

import (
	"errors"
	"os"
	"strconv"
)

// ChaosVariable carries the seed of a job under chaos.
const ChaosVariable = ownPrefix + "CHAOS"

// A Seed turns chaos on, unless it is the zero value.
type Seed struct {
	Value uint64
	IsSet bool
}

// Set parses a seed.
func (s *Seed) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return errors.New("want a seed from 0 to 18446744073709551615")
	}
	*s = Seed{value, true}
	return nil
}

func (s *Seed) String() string {
	if !s.IsSet {
		return ""
	}
	return strconv.FormatUint(s.Value, 10)
}

// ChaosSeed returns the seed in the environment. A bad one counts as none, and is for Read to report.
func ChaosSeed() (s Seed) {
	_ = s.Set(os.Getenv(ChaosVariable))
	return s
}
