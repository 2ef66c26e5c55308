package env

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

var (
	errNotSize  = errors.New("not a size; use a number with an optional k, m, g or t, such as 1.5G")
	errTooLarge = errors.New("the size does not fit in 63 bits")
)

// parseSize reads a size as the standard defines it: a decimal number and an
// optional suffix that scales it by a power of 1024, rounded up. Text after
// the suffix is ignored.
func parseSize(text string) (int64, error) {
	text = strings.TrimSpace(text)
	suffix := strings.TrimLeft(text, "0123456789.eE+-")
	number, err := strconv.ParseFloat(text[:len(text)-len(suffix)], 64)
	if errors.Is(err, strconv.ErrSyntax) || math.Signbit(number) {
		return 0, errNotSize
	}
	if suffix != "" {
		unit := strings.IndexByte("kKmMgGtT", suffix[0])
		if unit < 0 {
			return 0, errNotSize
		}
		number = math.Ldexp(number, 10*(1+unit/2))
	}
	if number >= 1<<63 {
		return 0, errTooLarge
	}
	return int64(math.Ceil(number)), nil
}

// TraceSizeVariable gives the size at which a trace stops.
const TraceSizeVariable = TraceVariable + "_SIZE"

// Perfetto's manual says that it may need four times a trace's size in memory, and that a browser gives it about 2 GB.
const usualTraceSize, leastTraceSize = 256 << 20, 64 << 10

// TraceSize returns what a value of TraceSizeVariable stands for. An error names both.
func TraceSize(value string) (int64, error) {
	size, err := parseTraceSize(value)
	if err != nil {
		return 0, fmt.Errorf("%s=%q: %w", TraceSizeVariable, value, err)
	}
	return size, nil
}

func parseTraceSize(value string) (int64, error) {
	if value == "" {
		return usualTraceSize, nil
	}
	size, err := parseSize(value)
	if err == nil && size < leastTraceSize {
		return 0, errors.New("want at least 64K; a number alone counts bytes")
	}
	return size, err
}
