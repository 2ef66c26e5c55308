package boot

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/boot/pmi"
	"github.com/farside/farside/internal/host/job"
)

// foreignMembership joins a job under another launcher. Each PE publishes one
// card. The first PE of each host, its leader, makes the shared memory, reads
// all the cards into it, and hands it to its neighbours.
func foreignMembership(l pmi.Launcher, prepare func(j *job.Job, leader int) error) (s membership, err error) {
	s.rank = l.Rank()
	allJoined := sync.OnceFunc(noticeSlowTasks(l))
	defer allJoined()
	near, err := l.Neighbours()
	if err != nil {
		return s, withdraw(l, err)
	}
	s.elsewhere = l.Size() - len(near)
	own := new(newCard())
	if len(near) < l.Size() {
		settings, err := env.Read()
		if err != nil {
			return s, withdraw(l, err)
		}
		if s.endpoint, err = listen(s.rank, settings, settings.Network); err != nil {
			return s, withdraw(l, err)
		}
		own = &s.endpoint.card
	}
	own.Leader = int32(near[0])
	if near[0] == s.rank {
		s.job, err = lead(l, own, near, prepare, allJoined)
	} else {
		s.job, err = follow(l, own, allJoined)
	}
	if err != nil || s.endpoint == nil {
		return s, err
	}

	d, err := openDirectory(s.job)
	if err != nil {
		return s, err
	}
	for rank := range d {
		s.hostOf = append(s.hostOf, d[rank].card.Leader)
	}
	s.endpoint.directory = d
	return s, s.endpoint.agreeOnCarrier()
}

// withdraw publishes an excuse in place of a card, and returns its cause.
// Slurm would leave the other PEs waiting for this one.
func withdraw(l pmi.Launcher, cause error) error {
	_ = l.Exchange(encodeExcuse(cause)) // the cause matters more
	return cause
}

func lead(l pmi.Launcher, own *card, near []int, prepare func(j *job.Job, leader int) error, allJoined func()) (*job.Job, error) {
	// The launcher may have bound this PE to one core, so its own share says
	// little. The PEs on other hosts bring their own cores.
	cpus, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*")
	j, err := job.Create(l.Size(), max(sys.Cores(), min(len(cpus), sys.Quota()))+l.Size()-len(near))
	if err != nil {
		return nil, withdraw(l, err)
	}
	if err := prepare(j, l.Rank()); err != nil {
		return nil, withdraw(l, err)
	}
	_, _ = rand.Read(own.Rendezvous[:]) // never fails
	rendezvous, err := openRendezvous(own)
	if err != nil {
		return nil, withdraw(l, err)
	}
	if err := l.Exchange(own.encode()); err != nil {
		return nil, err
	}
	d, err := openDirectory(j)
	for rank := 0; rank < l.Size() && err == nil; rank++ {
		var c card
		if c, err = readCard(l, rank, own); err == nil {
			d.fill(rank, c)
		}
	}
	if err != nil {
		return nil, err
	}
	allJoined()
	return j, rendezvous.serve(l, j, own, near)
}

func follow(l pmi.Launcher, own *card, allJoined func()) (*job.Job, error) {
	if err := l.Exchange(own.encode()); err != nil {
		return nil, err
	}
	leader, err := readCard(l, int(own.Leader), own)
	if err != nil {
		return nil, err
	}
	allJoined()
	// The leader knows more, so it has the first word.
	defer noticeIfSlow(l, "door", 2*slowStart, func() string {
		return fmt.Sprintf("PE %d to hand over this host's shared memory; unless it is only slow, check whether it is stopped", own.Leader)
	})()
	j, err := knock(&leader, l.Rank())
	if err != nil {
		return nil, fmt.Errorf("get this host's shared memory from PE %d: %w", own.Leader, err)
	}
	return j, nil
}

func readCard(l pmi.Launcher, rank int, own *card) (card, error) {
	encoded, err := l.Card(rank)
	if err != nil {
		return card{}, err
	}
	return decodeCard(encoded, rank, own)
}
