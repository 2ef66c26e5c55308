package pmi

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// A textClient speaks PMI-1, the line protocol of Hydra, Flux and srun --mpi=pmi2.
type textClient struct {
	task
	cards     sync.Map    // from rank to string
	unfetched atomic.Bool // Exchange is done, and some cards may be only with the launcher

	mu       sync.Mutex // held from a request to its reply
	launcher *wire      // nil once closed
	store    string     // the name of the job's keys and values
	// The connection closes when neither of its two users needs it.
	usedByPE, usedByMPI bool
}

func connectText(fd int, m mpi) (Launcher, error) {
	c := &textClient{
		task:     task{textName(), number("PMI_RANK"), number("PMI_SIZE")},
		usedByPE: true, usedByMPI: m.initialized && !m.isOpenMPI(), // which never speaks this protocol
	}
	if c.rank < 0 || c.rank >= c.size {
		return nil, fmt.Errorf("PMI_RANK=%q and PMI_SIZE=%q name no place in a job", os.Getenv("PMI_RANK"), os.Getenv("PMI_SIZE"))
	}
	if err := c.connect(fd); err != nil {
		return nil, c.failed("connect", err)
	}
	return c, nil
}

func (c *textClient) connect(fd int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.interpose(fd); err != nil {
		return err
	}
	if !c.usedByMPI { // Slurm takes one init from each task
		if _, err := c.ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init", replyTimeout); err != nil {
			return err
		}
	}
	reply, err := c.ask("cmd=get_my_kvsname", "my_kvsname", replyTimeout)
	c.store = reply["kvsname"]
	return err
}

func (c *textClient) JobName() string { return c.store }

func (c *textClient) ask(request, want string, timeout time.Duration) (message, error) {
	if c.launcher == nil {
		return nil, errFinalized
	}
	if err := c.launcher.send(request + "\n"); err != nil {
		return nil, err
	}
	line, err := c.launcher.receive(timeout)
	if err != nil {
		return nil, err
	}
	return parseReply(line, want)
}

func (c *textClient) askAlone(request, want string, timeout time.Duration) (message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ask(request, want, timeout)
}

func (c *textClient) get(key string) (string, error) {
	reply, err := c.askAlone(fmt.Sprintf("cmd=get kvsname=%s key=%s", c.store, key), "get_result", replyTimeout)
	return reply["value"], err
}

// keyOf keeps the PEs' keys apart, as they share one store.
func keyOf(rank int, key string) string { return fmt.Sprintf("%s-%d", key, rank) }

func (c *textClient) read(rank int, key string) (string, error) { return c.get(keyOf(rank, key)) }

func (c *textClient) post(key, value string) error {
	_, err := c.askAlone(fmt.Sprintf("cmd=put kvsname=%s key=%s value=%s", c.store, keyOf(c.rank, key), value), "put_result", replyTimeout)
	return err
}

// meet has no timeout, as another PE may take any time to get there.
func (c *textClient) meet() error {
	_, err := c.askAlone("cmd=barrier_in", "barrier_out", 0)
	return err
}

func (c *textClient) Neighbours() ([]int, error) {
	// Every PE gets the same reply, and so all take the census or none does.
	// Flux and Hydra refuse the key when its value would be too long.
	mapping, err := c.get("PMI_process_mapping")
	if err != nil && !errors.Is(err, errRefused) {
		return nil, c.failed("ask which PEs share a host", err)
	}
	neighbours, err := neighboursInMapping(mapping, c.rank, c.size)
	// Slurm also says that all are apart when it cannot describe the placement.
	if err != nil || c.name == slurm && c.size > 1 && keepsAllApart(mapping, c.size) {
		return c.census(c, censusKey)
	}
	return neighbours, nil
}

func (c *textClient) Exchange(card string) error {
	err := c.exchange(c, cardKey, card)
	c.unfetched.Store(err == nil)
	return err
}

func (c *textClient) Card(rank int) (string, error) {
	if card, ok := c.cards.Load(rank); ok {
		return card.(string), nil
	}
	card, err := c.card(c, cardKey, rank)
	if err == nil {
		c.cards.Store(rank, card)
	}
	return card, err
}

func (c *textClient) Finalize() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.usedByPE = false
	return c.failed("finalize", c.closeIfUnused())
}

func (c *textClient) closeIfUnused() error {
	if c.usedByPE || c.usedByMPI || c.launcher == nil {
		return nil
	}
	_, err := c.ask("cmd=finalize", "finalize_ack", replyTimeout)
	c.launcher.close()
	c.launcher = nil
	return err
}
