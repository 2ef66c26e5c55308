// Package pmi speaks to the launchers that clusters already have: MPICH's
// Hydra, Slurm's srun and Open MPI's mpirun.
package pmi

// MaxCard is the length of the longest card that every launcher can carry.
const MaxCard = 480

// A Launcher tells a PE its place in the job, and carries one short text, the
// PE's card, to all the others. Its methods are safe for concurrent use.
type Launcher interface {
	// Name is "Hydra", "Slurm" or "mpirun", for messages.
	Name() string
	Rank() int
	Size() int
	// Neighbours returns the sorted ranks on this host, this PE's included.
	Neighbours() ([]int, error)
	// Exchange publishes this PE's card, and waits until every PE has done so.
	// A card is 1 to MaxCard characters of base64url. Call it once.
	Exchange(card string) error
	// Card returns what a PE gave to Exchange.
	Card(rank int) (string, error)
	// Finalize tells the launcher that this PE's exit is in order. Call it
	// once, as late as possible.
	Finalize() error
}

// Detect connects to the launcher that started this process. It returns nil
// and no error if there is none.
func Detect() (Launcher, error) { return nil, nil }
