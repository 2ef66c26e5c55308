package env_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/farside/farside/internal/base/env"
)

func FuzzPorts(f *testing.F) {
	for _, seed := range []string{"", "20000-20099", "7-7", "1-65535", "0-9", "9-8", "1-65536", "20000", "20000:20099", "1-", "-1", "1-2-3", "+1-2", "1 - 2"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(`^(\d+)-(\d+)$`)
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ReplaceAll(value, "\x00", "") // no variable can hold one
		setOnly(t, "FARSIDE_PORTS="+value)
		var want env.Ports
		if match := grammar.FindStringSubmatch(value); match != nil {
			low, _ := strconv.Atoi(match[1]) // too large a number comes as the largest
			high, _ := strconv.Atoi(match[2])
			if 1 <= low && low <= high && high <= 65535 {
				want = env.Ports{Low: uint16(low), High: uint16(high)}
			}
		}
		got, err := env.Read()
		isRefused := strings.HasPrefix(fmt.Sprint(err), fmt.Sprintf("FARSIDE_PORTS=%q: want LOW-HIGH", value))
		if got.Ports != want || isRefused != (value != "" && !want.IsSet()) {
			t.Errorf("%q: got %v, %v; want %v", value, got.Ports, err, want)
		}
	})
}
