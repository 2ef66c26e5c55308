package boot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net"
	"os"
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
type rendezvous struct {
	*net.UnixListener
	callers map[int]*net.UnixConn // by rank
	cpus    unix.CPUSet           // on which the leader or any caller may run
	groups  map[uint64]bool       // the scheduling groups that they are in
}

// A greeting is what a neighbour sends first.
type greeting struct {
	Rank  int64
	CPUs  unix.CPUSet
	Group uint64
}

// The leader's answer is one of these.
const (
	withMemory byte = iota // the descriptors come with it
	startOver              // errApart
)

// ownCPUs is empty on a machine that has more than a set can hold.
func ownCPUs() (cpus unix.CPUSet) {
	_ = unix.SchedGetaffinity(0, &cpus)
	return cpus
}

// schedulingGroup returns a hash of what may put this process in a group of its own: Hydra
// starts a session for each PE, which Linux makes an autogroup, and Slurm and containers use cgroups.
func schedulingGroup() uint64 {
	hash := fnv.New64a()
	for _, path := range []string{"/proc/self/autogroup", "/proc/self/cgroup"} {
		names, _ := os.ReadFile(path) // a kernel that lacks the file has no such groups
		_, _ = hash.Write(names)
	}
	return hash.Sum64()
}

func rendezvousAddress(leader *card) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@farside-%x", leader.Rendezvous)}
}

func openRendezvous(own *card) (*rendezvous, error) {
	l, err := net.ListenUnix("unix", rendezvousAddress(own))
	return &rendezvous{l, map[int]*net.UnixConn{}, ownCPUs(), map[uint64]bool{schedulingGroup(): true}}, err
}

// gather returns when every one of the expected has come.
func (d *rendezvous) gather(l pmi.Launcher, expected []int) error {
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
		var g greeting
		if !sys.FromSameUser(c) || binary.Read(c, binary.LittleEndian, &g) != nil || !slices.Contains(expected, int(g.Rank)) {
			_ = c.Close()
			continue
		}
		expected = slices.DeleteFunc(slices.Clone(expected), func(r int) bool { return r == int(g.Rank) })
		missing.Store(expected)
		d.callers[int(g.Rank)] = c
		d.groups[g.Group] = true
		for i, word := range g.CPUs {
			d.cpus[i] |= word
		}
	}
	return nil
}

// cores returns how many CPUs the gathered PEs can keep busy. No one of them can tell: the launcher
// may have bound each to a core of its own, or kept them all to a part of the machine.
func (d *rendezvous) cores() int { return max(sys.Cores(), min(d.cpus.Count(), sys.Quota())) }

func (d *rendezvous) handOut(j *job.Job, own *card) {
	heapFD, controlFD, _ := j.Descriptors()
	for rank, c := range d.callers {
		_, _, _ = c.WriteMsgUnix([]byte{withMemory}, unix.UnixRights(controlFD, heapFD), nil) // if it has died, watch says so
		watch(c, j, int(own.Leader), rank, own)
	}
}

// turnAway tells the callers to start over.
func (d *rendezvous) turnAway() {
	for _, c := range d.callers {
		_, _ = c.Write([]byte{startOver}) // one that has died needs none
		_ = c.Close()
	}
}

func knock(leader *card, rank int) (*job.Job, error) {
	c, err := net.DialUnix("unix", nil, rendezvousAddress(leader))
	if err != nil {
		return nil, err
	}
	if !sys.FromSameUser(c) {
		return nil, errors.New("it belongs to another user")
	}
	if err := binary.Write(c, binary.LittleEndian, greeting{int64(rank), ownCPUs(), schedulingGroup()}); err != nil {
		return nil, err
	}
	answer, rights := make([]byte, 1), make([]byte, unix.CmsgSpace(2*4))
	_, n, _, _, err := c.ReadMsgUnix(answer, rights)
	if err != nil {
		return nil, err
	}
	if answer[0] == startOver {
		_ = c.Close()
		return nil, errApart
	}
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(fds) != 2 {
		return nil, errors.New("its descriptors did not arrive")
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
