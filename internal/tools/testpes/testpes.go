// Package testpes runs a test's PEs as goroutines, on any of the transports.
package testpes

import (
	"runtime/debug"
	"time"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/boot/inprocess"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/shmem"
)

// Deadline shows where every goroutine is, unless it is stopped in time.
func Deadline() *time.Timer {
	return time.AfterFunc(2*time.Minute, func() {
		debug.SetTraceback("all")
		panic("a job hangs")
	})
}

// Run runs body as each of size PEs, with a deadline.
func Run(t interface{ Fatal(...any) }, size int, options inprocess.Options, body func(*shmem.PE)) {
	defer Deadline().Stop()
	err := inprocess.Run(size, options, func(pe *core.PE) error {
		body(mem.Cast[shmem.PE](pe))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
