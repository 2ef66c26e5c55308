package pmi

import "fmt"

// A board is where a launcher keeps the PEs' texts. A PE posts a key only once.
type board interface {
	post(key, value string) error
	// meet waits for every PE. All can then read what has been posted.
	meet() error
	read(rank int, key string) (string, error)
}

// Recount is for a job in which the launcher has named neighbours that cannot reach each other's abstract sockets, as in
// containers with networks of their own. The Launcher that it returns finds the true neighbours, and has an Exchange of its own.
// Every PE must take part, once.
func Recount(l Launcher) Launcher { return recount{l, task{l.Name(), l.Rank(), l.Size()}} }

type recount struct {
	Launcher
	self task
}

const secondKey = "-again"

func (r recount) Neighbours() ([]int, error) { return r.self.census(r, censusKey+secondKey) }

func (r recount) Exchange(card string) error { return r.self.exchange(r, cardKey+secondKey, card) }

func (r recount) Card(rank int) (string, error) { return r.self.card(r, cardKey+secondKey, rank) }

func (p task) exchange(b board, key, card string) error {
	if err := checkCard(card); err != nil {
		return err
	}
	if err := b.post(key, card); err != nil {
		return p.failed("publish this PE's address", err)
	}
	return p.failed("wait for the other PEs", b.meet())
}

func (p task) card(b board, key string, rank int) (string, error) {
	if err := p.checkRank(rank); err != nil {
		return "", err
	}
	card, err := b.read(rank, key)
	if err == nil {
		err = checkCard(card)
	}
	if err != nil {
		return "", p.failed(fmt.Sprintf("ask for PE %d's address", rank), err)
	}
	return card, nil
}
