//go:build cgo

package pmi

import (
	"fmt"
	"os"
	"sync"
)

// A pmixClient serves under Open MPI's mpirun and srun --mpi=pmix. The library
// counts inits, so an MPI in the same process can share it.
type pmixClient struct {
	task
	initedForMPI bool

	mu        sync.Mutex
	finalized bool
}

func connectPMIx(m mpi) (Launcher, error) {
	c := &pmixClient{task: task{name: nameUnless("OMPI_COMM_WORLD_SIZE", mpirun)}}
	if err := pmixLoad(); err != nil {
		return nil, fmt.Errorf("%s offers PMIx, whose library does not load (%w); install it or add its folder to LD_LIBRARY_PATH", c.name, err)
	}
	isFirst := !pmixIsInitialized()
	var err error
	if c.rank, c.size, err = pmixInit(); err != nil {
		return nil, c.failed("connect", err)
	}
	// If PMIx is up already, Open MPI 5 skips PMIx_Init. It then lacks its own name, and still calls PMIx_Finalize. So make that call for it.
	if name := m.placeOfName(); name != nil && isFirst {
		if err := pmixInitAgain(name); err != nil {
			return nil, c.failed("connect for Open MPI", err)
		}
		c.initedForMPI = true
	}
	return c, c.checkRank(c.rank)
}

func (c *pmixClient) JobName() string { return os.Getenv("PMIX_NAMESPACE") }

// do makes calls into the library, unless Finalize has been called.
func (c *pmixClient) do(action string, calls func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finalized {
		return c.failed(action, errFinalized)
	}
	return c.failed(action, calls())
}

func (c *pmixClient) Neighbours() (neighbours []int, err error) {
	err = c.do("ask which PEs share a host", func() error {
		list, err := pmixGet(pmixWholeJob, pmixLocalPeers)
		if err == nil {
			neighbours, err = neighboursInList(list, c.rank, c.size)
		}
		return err
	})
	return neighbours, err
}

func (c *pmixClient) Exchange(card string) error {
	if err := checkCard(card); err != nil {
		return err
	}
	if err := c.do("publish this PE's address", func() error { return pmixPublish(cardKey, card) }); err != nil {
		return err
	}
	return c.do("wait for the other PEs", pmixFence)
}

func (c *pmixClient) Card(rank int) (card string, err error) {
	if err := c.checkRank(rank); err != nil {
		return "", err
	}
	err = c.do(fmt.Sprintf("ask for PE %d's address", rank), func() (err error) {
		if card, err = pmixGet(uint32(rank), cardKey); err != nil {
			return err
		}
		return checkCard(card)
	})
	return card, err
}

func (c *pmixClient) Finalize() error {
	return c.do("finalize", func() error {
		c.finalized = true
		if err := pmixFinalize(); err != nil || !c.initedForMPI || loadedMPI().isRunning() || !pmixIsInitialized() {
			return err
		}
		return pmixFinalize() // for the MPI that never started
	})
}
