package env_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/farside/farside/internal/base/env"
)

// setOnly makes the given NAME=value pairs the only settings.
func setOnly(t *testing.T, pairs ...string) {
	t.Helper()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "SHMEM_") || strings.HasPrefix(name, "SMA_") {
			t.Setenv(name, "") // restores it afterwards
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestRead(t *testing.T) {
	for pairs, want := range map[string]env.Settings{
		"":                             {},
		"SHMEM_VERSION= SHMEM_DEBUG=0": {Version: true, Debug: true},
		"SMA_INFO=1":                   {Info: true},
		"SMA_SYMMETRIC_SIZE=2k":        {SymmetricSize: 2048},
		"SHMEM_SYMMETRIC_SIZE=3.1M":    {SymmetricSize: 3250586},
		"SHMEM_SYMMETRIC_SIZE=20kk":    {SymmetricSize: 20 << 10},
		"SHMEM_SYMMETRIC_SIZE=.5m":     {SymmetricSize: 512 << 10},
		"SHMEM_SYMMETRIC_SIZE=1e3":     {SymmetricSize: 1000},
		"SHMEM_SYMMETRIC_SIZE=2TiB":    {SymmetricSize: 2 << 40},
		"SHMEM_SYMMETRIC_SIZE=7 SMA_SYMMETRIC_SIZE=bad": {SymmetricSize: 7},
	} {
		setOnly(t, strings.Fields(pairs)...)
		if got, err := env.Read(); got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", pairs, got, err, want)
		}
	}
}

func TestBadSizeIsNamed(t *testing.T) {
	for _, value := range []string{"", "k", "-1", "1x", "1.2.3", "0x10", "inf", "nan", "1e999", "8388608t"} {
		setOnly(t, "SMA_SYMMETRIC_SIZE="+value)
		if _, err := env.Read(); err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("SMA_SYMMETRIC_SIZE=%q: ", value)) {
			t.Errorf("%q: got error %v", value, err)
		}
	}
}

func TestSizeIsRoundedUp(t *testing.T) {
	setOnly(t)
	rapid.Check(t, func(r *rapid.T) {
		tenths := rapid.Int64Range(0, 9999).Draw(r, "tenths")
		unit := rapid.IntRange(0, 2).Draw(r, "unit")
		t.Setenv("SHMEM_SYMMETRIC_SIZE", fmt.Sprintf("%d.%d%c", tenths/10, tenths%10, "kMg"[unit]))
		want := (tenths<<(10*(unit+1)) + 9) / 10
		if got, err := env.Read(); got.SymmetricSize != want || err != nil {
			r.Fatalf("got %d, %v; want %d", got.SymmetricSize, err, want)
		}
	})
}

func FuzzSize(f *testing.F) {
	for _, seed := range []string{"3.1M", "20kk", ".5m", "1e30", "-0", "9223372036854775807", "1\xff"} {
		f.Add(seed)
	}
	grammar := regexp.MustCompile(`(?s)^\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?([kKmMgGtT].*)?$`)
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ReplaceAll(value, "\x00", "") // no variable can hold one
		setOnly(t, "SHMEM_SYMMETRIC_SIZE="+value)
		got, err := env.Read()
		wellFormed := err == nil || strings.HasSuffix(err.Error(), "63 bits")
		if wellFormed != grammar.MatchString(strings.TrimSpace(value)) || got.SymmetricSize < 0 {
			t.Errorf("%q: got %d, %v", value, got.SymmetricSize, err)
		}
	})
}

func TestDescribe(t *testing.T) {
	setOnly(t, "SMA_INFO=1", "SHMEM_SYMMETRIC_SIZE=lots")
	want := regexp.MustCompile(`^SHMEM_VERSION +unset +\w.*\nSMA_INFO +"1" +\w.*\nSHMEM_DEBUG .*\nSHMEM_SYMMETRIC_SIZE +"lots" \(invalid\) .*\n(FARSIDE_\w+ +\S+ +\w.*\n)+$`)
	if got := env.Describe(); !want.MatchString(got) {
		t.Errorf("got\n%s", got)
	}
}

func TestVersion(t *testing.T) {
	if got := env.Version(); !regexp.MustCompile(`^\d+\.\d+\.\d+`).MatchString(got) {
		t.Errorf("got %q", got)
	}
}
