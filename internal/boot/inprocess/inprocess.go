// Package inprocess runs a job whose PEs are goroutines of this process.
package inprocess

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/host/hang"
	"github.com/farside/farside/internal/host/heap"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
	"github.com/farside/farside/internal/transport/chaos"
	"github.com/farside/farside/internal/transport/network"
)

// grace is how long the PEs of a job that has ended get to notice. A goroutine
// cannot be killed, so one that is blocked outside Farside is then left behind.
const grace = 2 * time.Second

// Options are the settings of a job.
type Options struct {
	// Indirect sends every operation through the transport.
	Indirect bool
	// HostOf, if set, gives each PE's virtual host.
	HostOf func(rank int) int
	// Chaos, if set, delivers operations late and out of order.
	Chaos env.Seed
	// Install, if set, gives each PE a further transport.
	Install func(*core.PE)
}

// placement returns nil if all the PEs are on one host.
func (o Options) placement(size int) (hostOf []int32) {
	for rank := 0; o.HostOf != nil && rank < size; rank++ {
		hostOf = append(hostOf, int32(o.HostOf(rank)))
	}
	if hostOf == nil || slices.Min(hostOf) == slices.Max(hostOf) {
		return nil
	}
	return hostOf
}

// Run runs body as each of size PEs. It returns an error if the job ends with
// a message or with a status other than zero.
func Run(size int, options Options, body func(*core.PE) error) error {
	j, err := job.Create(size, runtime.GOMAXPROCS(0))
	if err != nil {
		return err
	}
	config := core.Config{Job: j, RaceTokens: new(sync.Map), Indirect: options.Indirect, HostOf: options.placement(size)}
	config.Hooks = wait.Hooks{Leave: func(job.Ending) { runtime.Goexit() }, InGo: true}
	backings := map[int32]heap.Backing{}
	var networks []*network.Network
	var disorders []*chaos.Transport
	gone := make(chan struct{}, size)
	for rank := range size {
		var host int32
		if config.HostOf != nil {
			host = config.HostOf[rank]
		}
		if backings[host] == nil {
			backings[host] = heap.InProcess()
		}
		config.Rank, config.Backing = rank, backings[host]
		pe := core.New(config)
		if config.HostOf != nil {
			n, err := boot.ConnectVirtual(pe, config.HostOf)
			if err != nil {
				j.End(job.Ending{Rank: rank, Status: 1, Message: pe.Faultf("Init", "%w", err).Error()})
				gone <- struct{}{}
				continue
			}
			networks = append(networks, n)
		}
		if options.Chaos.IsSet {
			disorders = append(disorders, chaos.Install(pe, options.Chaos.Value))
		}
		if options.Install != nil {
			options.Install(pe)
		}
		go func() {
			defer func() { gone <- struct{}{} }()
			pe.Guard(func() error {
				if err := pe.Init("Init"); err != nil {
					return err
				}
				return body(pe)
			})
		}()
	}

	left := awaitPEs(j, gone)
	ending, ended := j.Ending()
	for _, t := range disorders {
		t.Close()
	}
	for _, n := range networks {
		n.Close()
	}
	if !ended {
		return j.Close()
	}
	if ending.Message != "" {
		err = errors.New(ending.Message)
	} else if ending.Status != 0 {
		err = fmt.Errorf("shmem: PE %d: Exit: status %d", ending.Rank, ending.Status)
	}
	if left == 0 { // otherwise they may yet look for the ending
		err = errors.Join(err, j.Close())
	}
	return err
}

// awaitPEs returns how many PEs it gave up on.
func awaitPEs(j *job.Job, gone <-chan struct{}) (left int) {
	tick, hangs := time.Tick(hang.Interval), hang.NewWatch(j, nil)
	var giveUp <-chan time.Time
	for left = j.Size(); left > 0; {
		select {
		case <-gone:
			left--
		case <-tick:
			if _, ended := j.Ending(); !ended {
				fmt.Fprint(os.Stderr, hangs.Check()) // a test's log would be lost when it times out
			} else if giveUp == nil {
				giveUp = time.After(grace)
			}
		case <-giveUp:
			return left
		}
	}
	return 0
}
