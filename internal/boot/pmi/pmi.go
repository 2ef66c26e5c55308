// Package pmi speaks to the launchers that clusters already have: MPICH's
// Hydra, Slurm's srun, Flux and Open MPI's mpirun.
package pmi

import (
	"errors"
	"fmt"
	"strings"
)

// MaxCard is the length of the longest card that every launcher can carry.
const MaxCard = 480

// A Launcher tells a PE its rank, and carries one short text, the
// PE's card, to all the others. Its methods are safe for concurrent use.
type Launcher interface {
	// Name is "Hydra", "Slurm", "Flux" or "mpirun", for messages.
	Name() string
	// JobName is the same for all PEs of a job, and tells it from others on the host.
	JobName() string
	Rank() int
	Size() int
	// Neighbours returns the sorted ranks on this host, this PE's included.
	// It may wait for the other PEs, so each calls it once, before Exchange.
	Neighbours() ([]int, error)
	// Exchange publishes this PE's card, and waits until every PE has done so.
	// A card is 1 to MaxCard characters of base64url. Call it once.
	Exchange(card string) error
	// Card returns what a PE gave to Exchange. It may ask the launcher, so call
	// it before Finalize.
	Card(rank int) (string, error)
	// Finalize tells the launcher that this PE's exit is in order. Call it
	// once, as late as possible.
	Finalize() error

	board
}

// Slurm is the Name of srun.
const Slurm = slurm

const (
	hydra  = "Hydra"
	slurm  = "Slurm"
	flux   = "Flux"
	mpirun = "mpirun"
)

var errFinalized = errors.New("the connection to the launcher has been closed")

// cardKey names a PE's card among the keys of an MPI in the same job.
const cardKey = "farside-card"

// checkCard refuses what a launcher would cut short or read as syntax.
func checkCard(card string) error {
	const base64url = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	if card == "" || len(card) > MaxCard || strings.Trim(card, base64url) != "" {
		return fmt.Errorf("a card is 1 to %d characters of base64url, not the %d of %.40q", MaxCard, len(card), card)
	}
	return nil
}

// A task is this process as the launcher knows it.
type task struct {
	name       string
	rank, size int
}

func (p task) Name() string { return p.name }
func (p task) Rank() int    { return p.rank }
func (p task) Size() int    { return p.size }

func (p task) checkRank(rank int) error {
	if rank < 0 || rank >= p.size {
		return fmt.Errorf("%s has no PE %d in a job of %d", p.name, rank, p.size)
	}
	return nil
}

// failed says what could not be done, and with which launcher. It passes nil on.
func (p task) failed(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s: %w", p.name, action, err)
}
