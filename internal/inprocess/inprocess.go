// Package inprocess runs a job whose PEs are goroutines of this process.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/farside/farside/internal/chaos"
	"github.com/farside/farside/internal/cluster"
	"github.com/farside/farside/internal/core"
	"github.com/farside/farside/internal/env"
	"github.com/farside/farside/internal/heap"
	"github.com/farside/farside/internal/job"
	"github.com/farside/farside/internal/mem"
	"github.com/farside/farside/internal/network"
	"github.com/farside/farside/internal/wait"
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
	backings := map[int32]heap.Backing{}
	var networks []*network.Network
	var disorders []*chaos.Transport
	gone := make(chan struct{}, size)
	for rank := range size {
		label := strconv.FormatUint(lastLabel.Add(1), 10)
		var host int32
		if config.HostOf != nil {
			host = config.HostOf[rank]
		}
		if backings[host] == nil {
			backings[host] = heap.InProcess()
		}
		config.Rank, config.Backing = rank, backings[host]
		config.Hooks = wait.Hooks{
			Leave: func(job.Ending) { runtime.Goexit() },
			Alone: func() bool { return isAlone(label) },
		}
		pe := core.New(config)
		if config.HostOf != nil {
			n, err := cluster.ConnectVirtual(pe, config.HostOf)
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
		go pprof.Do(context.Background(), pprof.Labels(labelKey, label), func(context.Context) {
			defer func() { gone <- struct{}{} }()
			pe.Guard(func() error {
				if err := pe.Init("Init"); err != nil {
					return err
				}
				return body(pe)
			})
		})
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
	tick := time.NewTicker(wait.CheckEvery)
	defer tick.Stop()
	var giveUp <-chan time.Time
	for left = j.Size(); left > 0; {
		select {
		case <-gone:
			left--
		case <-tick.C:
			if _, ended := j.Ending(); ended && giveUp == nil {
				giveUp = time.After(grace)
			}
		case <-giveUp:
			return left
		}
	}
	return 0
}

// Goroutines inherit profiler labels, which is the only way to tell whose they are.
const labelKey = "shmem-pe"

var lastLabel atomic.Uint64

var census struct {
	sync.Mutex
	taken   time.Time
	profile strings.Builder
}

// isAlone keeps the census, which all PEs share, from ordering them for the race detector.
func isAlone(label string) bool {
	return mem.RaceAside(func() bool {
		if mem.Race { // this is then another goroutine, which must not count
			pprof.SetGoroutineLabels(context.Background())
		}
		return goroutinesLabelled(label) == 1
	})
}

func goroutinesLabelled(label string) int {
	census.Lock()
	defer census.Unlock()
	// A profile stops the world, so the PEs share one. Whoever asks has been blocked for longer.
	if time.Since(census.taken) > wait.CheckEvery {
		census.profile.Reset()
		_ = pprof.Lookup("goroutine").WriteTo(&census.profile, 1) // a Builder cannot fail
		census.taken = time.Now()
	}
	total, count := 0, 0
	for line := range strings.Lines(census.profile.String()) {
		if number, _, found := strings.Cut(line, " @ "); found {
			count, _ = strconv.Atoi(number)
		} else if strings.HasPrefix(line, "# labels:") && strings.Contains(line, fmt.Sprintf("%q:%q", labelKey, label)) {
			total += count
		}
	}
	return total
}
