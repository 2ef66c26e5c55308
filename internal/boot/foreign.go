package boot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/farside/farside/internal/base/env"
	"github.com/farside/farside/internal/boot/pmi"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/transport/carrier/libfabric"
)

// errApart says that some host's PEs are in different network namespaces, and so cannot come to one rendezvous.
// Every PE of the job learns of it.
var errApart = errors.New("the PEs of a host are in different network namespaces")

// A commonFailure stops many PEs at start-up. Only the speaker reports it.
type commonFailure struct {
	speaker int
	error
}

// A joiner is a PE on its way into a job under another launcher.
type joiner struct {
	membership
	launcher    pmi.Launcher
	prepare     func(j *job.Job, leader int) error
	isRecounted bool // its neighbours are known to share its network namespace
}

// foreignMembership joins a job under another launcher. Each PE publishes one
// card. The first PE of each host, its leader, makes the shared memory, reads
// all the cards into it, and hands it to its neighbours.
//
// If the cards show containers with networks of their own, the PEs start over, with each of those as a host.
// To ask that beforehand would slow every job's start.
func foreignMembership(l pmi.Launcher, prepare func(j *job.Job, leader int) error) (membership, error) {
	p := joiner{membership: membership{rank: l.Rank()}, launcher: l, prepare: prepare}
	err := p.join()
	if errors.Is(err, errApart) {
		p.launcher, p.isRecounted = pmi.Recount(l), true
		err = p.join()
	}
	if err == nil && p.endpoint != nil {
		err = p.findFarPEs()
	}
	if failure, ok := errors.AsType[commonFailure](err); ok && l.Size() > 1 {
		return endedMembership(l, failure)
	}
	return p.membership, err
}

// endedMembership is in a job that no other PE joins, and that has ended already.
// The PE leaves it as it would any other: in silence unless it is the speaker, and not before that one has had its say.
func endedMembership(l pmi.Launcher, failure commonFailure) (membership, error) {
	j, err := job.Create(l.Size(), 1)
	if err != nil {
		return membership{rank: l.Rank()}, failure
	}
	libfabric.RemoveLeftovers(os.Getpid())
	j.End(job.Ending{Rank: failure.speaker, Status: 1, Message: fmt.Sprintf("shmem: PE %d: %v", failure.speaker, failure)})
	return membership{job: j, rank: l.Rank()}, nil
}

func (p *joiner) findFarPEs() error {
	d, err := openDirectory(p.job)
	if err != nil {
		return err
	}
	for rank := range d {
		p.hostOf = append(p.hostOf, d[rank].card.Leader)
	}
	p.endpoint.directory = d
	if err := p.endpoint.agreeOnCarrier(); err != nil {
		return commonFailure{0, err}
	}
	return nil
}

// join gets the host's shared memory.
func (p *joiner) join() error {
	l := p.launcher
	allJoined := sync.OnceFunc(noticeSlowTasks(l))
	defer allJoined()
	near, err := l.Neighbours()
	if err != nil {
		return withdraw(l, err)
	}
	p.elsewhere = l.Size() - len(near)
	own, err := p.makeCard()
	if err != nil {
		return withdraw(l, err)
	}
	own.Leader = int32(near[0])
	if near[0] == p.rank {
		return p.lead(own, near[1:], allJoined)
	}
	p.job, err = p.follow(own, allJoined)
	return err
}

// makeCard opens the PE's port, if the job has other hosts.
func (p *joiner) makeCard() (*card, error) {
	if p.endpoint != nil {
		return &p.endpoint.card, nil
	}
	if p.elsewhere == 0 {
		return new(newCard()), nil
	}
	settings, err := env.Read()
	if err != nil {
		return nil, err
	}
	if p.endpoint, err = listen(p.rank, settings, settings.Network); err != nil {
		return nil, err
	}
	return &p.endpoint.card, nil
}

// withdraw publishes an excuse in place of a card, as Slurm would leave the other PEs
// waiting for this one. Of all that withdraw, the first speaks.
func withdraw(l pmi.Launcher, cause error) error {
	if l.Exchange(encodeExcuse(cause)) != nil {
		return cause // which matters more
	}
	_, err := readCards(l, new(newCard()))
	if first, ok := errors.AsType[commonFailure](err); ok && first.speaker != l.Rank() {
		return first
	}
	return commonFailure{l.Rank(), cause}
}

// lead does all that may fail on one host alone before the exchange, which is its last chance to tell the other hosts.
func (p *joiner) lead(own *card, followers []int, allJoined func()) error {
	l := p.launcher
	d, err := p.createJob()
	if err != nil {
		return withdraw(l, err)
	}
	_, _ = rand.Read(own.Rendezvous[:]) // never fails
	rendezvous, err := openRendezvous(own)
	if err != nil {
		return withdraw(l, err)
	}
	defer rendezvous.Close()
	if err := l.Exchange(own.encode()); err != nil {
		return err
	}
	cards, err := readCards(l, own)
	if err != nil {
		return err
	}
	allJoined()
	if err := rendezvous.gather(l, slices.DeleteFunc(followers, func(rank int) bool { return p.areApart(own, &cards[rank]) })); err != nil {
		return err
	}
	if p.anyAreApart(cards) {
		rendezvous.turnAway()
		return errApart
	}
	for rank := range d {
		d.fill(rank, cards[rank])
	}
	p.job.SetCores(rendezvous.cores() + p.elsewhere) // the PEs on other hosts bring their own cores
	if len(rendezvous.groups) > 1 {
		p.job.SetScheduledApart()
	}
	rendezvous.handOut(p.job, own)
	return nil
}

// createJob makes the host's shared memory, and returns its empty directory.
func (p *joiner) createJob() (directory, error) {
	if p.job != nil { // a leader that starts over is still the first of its neighbours
		return openDirectory(p.job)
	}
	var err error
	if p.job, err = job.Create(p.launcher.Size(), 0); err != nil {
		return nil, err
	}
	if err := p.prepare(p.job, p.rank); err != nil {
		return nil, err
	}
	return openDirectory(p.job)
}

// areApart reports whether two PEs that the launcher takes for neighbours may not be.
func (p *joiner) areApart(one, other *card) bool {
	return !p.isRecounted && one.Machine != other.Machine
}

func (p *joiner) anyAreApart(cards []card) bool {
	lastOnHost := map[int32]*card{} // by leader
	for rank := range cards {
		c := &cards[rank]
		if last := lastOnHost[c.Leader]; last != nil && p.areApart(last, c) {
			return true
		}
		lastOnHost[c.Leader] = c
	}
	return false
}

func (p *joiner) follow(own *card, allJoined func()) (*job.Job, error) {
	l := p.launcher
	if err := l.Exchange(own.encode()); err != nil {
		return nil, err
	}
	leader, err := readCard(l, int(own.Leader), own)
	if err != nil {
		return nil, err
	}
	if p.areApart(own, &leader) {
		// Nobody would tell this PE of a card that has made the others give up.
		if _, err := readCards(l, own); err != nil {
			return nil, err
		}
		return nil, errApart
	}
	allJoined()
	// The leader knows more, so it has the first word.
	defer noticeIfSlow(l, "door", 2*slowStart, func() string {
		return fmt.Sprintf("PE %d to hand over this host's shared memory; unless it is only slow, check whether it is stopped", own.Leader)
	})()
	j, err := knock(&leader, p.rank)
	if err == nil || errors.Is(err, errApart) {
		return j, err
	}
	if _, err := readCards(l, own); err != nil { // that is why the leader has closed the rendezvous
		return nil, err
	}
	return nil, fmt.Errorf("get this host's shared memory from PE %d: %w", own.Leader, err)
}

func readCards(l pmi.Launcher, own *card) (cards []card, err error) {
	cards = make([]card, l.Size())
	for rank := 0; rank < len(cards) && err == nil; rank++ {
		cards[rank], err = readCard(l, rank, own)
	}
	return cards, err
}

func readCard(l pmi.Launcher, rank int, own *card) (card, error) {
	encoded, err := l.Card(rank)
	if err != nil {
		return card{}, err
	}
	return decodeCard(encoded, rank, own)
}
