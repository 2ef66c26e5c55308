package pmi

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// An MPI in this process takes PMI_FD for its own: it sends an init, of which
// Slurm takes only one, and MPI_Finalize closes the connection. So the client
// moves the connection to another descriptor, and puts a relay in its place.

// interpose starts the relay. The PE's children inherit neither end.
func (c *textClient) interpose(fd int) error {
	moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return err
	}
	c.launcher = newWire(moved)
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(pair[0]) }()
	go c.relay(newWire(pair[1]))
	return unix.Dup3(pair[0], fd, unix.O_CLOEXEC)
}

// relay serves the MPI until it closes its end. On a fault the relay closes
// its own, so that the MPI fails too.
func (c *textClient) relay(mpi *wire) {
	defer mpi.close()
	for {
		request, answered, err := readRequest(mpi)
		if err != nil {
			return
		}
		c.fetchAllCards()
		reply, err := c.answer(request, answered)
		if err != nil {
			fmt.Fprintf(os.Stderr, "shmem: PE %d: %v\n", c.rank, c.failed("pass on a request from MPI", err))
			return
		}
		if mpi.send(reply) != nil {
			return
		}
	}
}

// readRequest also reports whether the launcher answers the request. A spawn
// takes many lines, and only the last of a series has a reply.
func readRequest(mpi *wire) (request string, answered bool, err error) {
	request, err = mpi.receive(0)
	if !strings.HasPrefix(request, "mcmd=") {
		return request, !strings.HasPrefix(request, "cmd=abort"), err
	}
	fields := map[string]string{}
	for line := ""; err == nil && line != "endcmd\n"; request += line {
		line, err = mpi.receive(0)
		key, value, _ := strings.Cut(line, "=")
		fields[key] = value
	}
	return request, fields["spawnssofar"] == fields["totspawns"], err
}

func (c *textClient) answer(request string, answered bool) (reply string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.launcher == nil {
		return "", errFinalized
	}
	switch m, _ := parseMessage(request); m["cmd"] { // a spawn has none
	case "init":
		if m["pmi_version"] != "1" {
			return "", fmt.Errorf("this MPI speaks PMI-%s, and only PMI-1 can be shared; use srun --mpi=pmix", m["pmi_version"])
		}
		c.usedByMPI = true
		return "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n", nil
	case "finalize":
		c.usedByMPI = false
		return "cmd=finalize_ack rc=0\n", c.closeIfUnused()
	}
	if err := c.launcher.send(request); err != nil || !answered {
		return "", err
	}
	return c.launcher.receive(0)
}

// fetchAllCards makes Card independent of the connection. MPI may hold that in
// a barrier, which waits for a PE that is just connecting to this one.
func (c *textClient) fetchAllCards() {
	if c.unfetched.Swap(false) {
		for rank := range c.size {
			_, _ = c.Card(rank) // who needs the card gets the error
		}
	}
}
