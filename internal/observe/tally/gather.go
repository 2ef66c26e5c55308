package tally

import (
	"slices"
	"sync"
	"time"

	"github.com/farside/farside/internal/observe/profile"
	"github.com/farside/farside/internal/observe/scribe"
)

// A Gathering keeps one file of the latest profiles of several hosts.
type Gathering struct {
	path        string
	file        file
	size, hosts int
	changed     chan struct{}
	closing     chan struct{}
	updating    sync.WaitGroup

	mu     sync.Mutex
	latest []*profile.Profile // by node
}

// Gather starts the file, for so many of a job's nodes.
func Gather(path string, hosts, nodes, size int) (*Gathering, error) {
	file, err := createFile(path, size)
	if err != nil {
		return nil, err
	}
	g := &Gathering{
		path: path, file: file, size: size, hosts: hosts, changed: make(chan struct{}, 1), closing: make(chan struct{}), latest: make([]*profile.Profile, nodes),
	}
	g.updating.Go(g.update)
	return g, nil
}

// Add replaces a node's profile. It does not block.
func (g *Gathering) Add(node int, p *profile.Profile) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.latest[node] = p
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

func (g *Gathering) update() {
	for {
		select {
		case <-g.changed:
		case <-g.closing:
			return
		}
		began := time.Now()
		_ = g.write() // the last write may yet succeed, and says so if not
		select {
		case <-time.After(pauseAfter(began)):
		case <-g.closing:
			return
		}
	}
}

func (g *Gathering) write() error {
	g.mu.Lock()
	parts := slices.DeleteFunc(slices.Clone(g.latest), func(p *profile.Profile) bool { return p == nil })
	g.mu.Unlock()
	sum := profile.NewSum(g.size)
	for _, p := range parts {
		if err := sum.Add(p); err != nil {
			return err
		}
	}
	whole := sum.Profile()
	whole.Complete = whole.Complete && len(parts) == g.hosts
	return g.file.replace(whole)
}

// Close writes the file for the last time.
func (g *Gathering) Close() error {
	close(g.closing)
	g.updating.Wait()
	return scribe.Profile.Incomplete(g.path, g.write())
}
