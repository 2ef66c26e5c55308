package main

import (
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/farside/farside/internal/base/sys"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"farside": main, "oshrun": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:      "testdata",
		Deadline: time.Now().Add(2 * time.Minute),
		Setup: func(env *testscript.Env) error {
			env.Setenv("CORES", strconv.Itoa(sys.Cores()))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}
