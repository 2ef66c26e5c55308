package boot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
	"github.com/farside/farside/internal/boot/pmi"
	"github.com/farside/farside/internal/host/job"
	"github.com/farside/farside/internal/host/wait"
)

// A rendezvous is where a host's leader hands its neighbours the shared memory. It
// is an abstract socket, which leaves no file, and it opens only to the same
// user. Each connection then stays, as its end tells of a death.
type rendezvous struct{ *net.UnixListener }

func rendezvousAddress(leader *card) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@farside-%x", leader.Rendezvous)}
}

func openRendezvous(own *card) (rendezvous, error) {
	l, err := net.ListenUnix("unix", rendezvousAddress(own))
	return rendezvous{l}, err
}

// serve returns when every neighbour has come.
func (d rendezvous) serve(l pmi.Launcher, j *job.Job, own *card, near []int) error {
	defer d.Close()
	heapFD, controlFD, _ := j.Descriptors()
	expected := near[1:]
	var missing atomic.Value // expected, for the notice
	missing.Store(expected)
	defer noticeIfSlow(l, "door", slowStart, func() string {
		return fmt.Sprintf("this host's PEs %v to fetch the shared memory; unless they are only slow, check whether they have died or are stopped%s",
			missing.Load(), deathRemedy(l))
	})()
	for len(expected) > 0 {
		c, err := d.AcceptUnix()
		if err != nil {
			return err
		}
		var rank int32
		if !sys.FromSameUser(c) || binary.Read(c, binary.LittleEndian, &rank) != nil || !slices.Contains(expected, int(rank)) {
			_ = c.Close()
			continue
		}
		expected = slices.DeleteFunc(slices.Clone(expected), func(r int) bool { return r == int(rank) })
		missing.Store(expected)
		_, _, _ = c.WriteMsgUnix([]byte{0}, unix.UnixRights(controlFD, heapFD), nil) // if it has died, watch says so
		watch(c, j, near[0], int(rank), own)
	}
	return nil
}

func knock(leader *card, rank int) (*job.Job, error) {
	c, err := net.DialUnix("unix", nil, rendezvousAddress(leader))
	if err != nil {
		return nil, err
	}
	if !sys.FromSameUser(c) {
		return nil, errors.New("it belongs to another user")
	}
	if err := binary.Write(c, binary.LittleEndian, int32(rank)); err != nil {
		return nil, err
	}
	rights := make([]byte, unix.CmsgSpace(2*4))
	_, n, _, _, err := c.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(fds) != 2 {
		return nil, errors.New("it failed to start")
	}
	j, err := job.Open(fds[0], fds[1])
	if err == nil {
		watch(c, j, rank, int(leader.Leader), leader)
	}
	return j, err
}

// watch ends the job if the PE at the other end of c dies.
func watch(c *net.UnixConn, j *job.Job, self, other int, host *card) {
	sys.CloseConnOnFork(c, true)
	wait.Go(func() {
		_, _ = io.Copy(io.Discard, c)
		if j.State(other) != job.Finalized {
			message := fmt.Sprintf("shmem: PE %d: PE %d on %s died, or exited without finalizing", self, other, text(host.Host[:]))
			j.End(job.Ending{Rank: self, Status: 1, Message: message})
		}
		j.MarkExited(other)
	})
}
