package pmi

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/farside/farside/internal/base/sys"
)

// A census finds a PE's neighbours when the launcher does not know them. PE 0
// publishes a random name, and every PE tries to open an abstract socket of that
// name. On each host one succeeds, and the others give it their ranks. After a
// barrier it has them all, and answers with the list.
//
// So each PE asks the launcher for one value, and no network port is opened.

const censusKey = "farside-census"

// census must be called by every PE.
func (p task) census(b board, key string) ([]int, error) {
	neighbours, err := p.takeCensus(b, key)
	return neighbours, p.failed("find the PEs of this host", err)
}

func (p task) takeCensus(b board, key string) ([]int, error) {
	if p.rank == 0 {
		if err := b.post(key, rand.Text()); err != nil {
			return nil, err
		}
	}
	if err := b.meet(); err != nil {
		return nil, err
	}
	name, err := b.read(0, key)
	if err != nil {
		return nil, err
	}
	finish, err := enrol(&net.UnixAddr{Net: "unix", Name: "@" + censusKey + "-" + name}, p.rank)
	barrierErr := b.meet() // the others wait for a PE that has failed too
	if err != nil {
		return nil, err
	}
	if barrierErr != nil {
		return nil, barrierErr
	}
	list, err := finish()
	if err != nil {
		return nil, err
	}
	return neighboursInList(list, p.rank, p.size)
}

// enrol returns once this PE is on its host's list. When all PEs are, finish returns the list.
func enrol(address *net.UnixAddr, rank int) (finish func() (string, error), err error) {
	for deadline := time.Now().Add(replyTimeout); ; time.Sleep(time.Millisecond) {
		listener, err := net.ListenUnix("unix", address)
		if err == nil {
			return keepList(listener, rank), nil
		}
		if !errors.Is(err, unix.EADDRINUSE) {
			return nil, err
		}
		keeper, err := net.DialUnix("unix", nil, address)
		if err == nil {
			return joinList(keeper, rank)
		}
		// The keeper has the name but does not listen yet, or its queue is full.
		isEarly := errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, unix.EAGAIN)
		if !isEarly || time.Now().After(deadline) {
			return nil, err
		}
	}
}

func keepList(listener *net.UnixListener, rank int) (finish func() (string, error)) {
	ranks, stopped := []string{strconv.Itoa(rank)}, make(chan error, 1)
	var neighbours []*net.UnixConn
	go func() {
		defer listener.Close() // after a failure, nobody must wait in its queue
		for {
			c, err := listener.AcceptUnix()
			if err != nil {
				stopped <- err
				return
			}
			var other int32
			if !sys.FromSameUser(c) || binary.Read(c, binary.LittleEndian, &other) != nil {
				_ = c.Close()
				continue
			}
			ranks, neighbours = append(ranks, strconv.Itoa(int(other))), append(neighbours, c)
			_, _ = c.Write([]byte{0}) // if it has died, the launcher ends the job
		}
	}()
	return func() (string, error) {
		_ = listener.Close()
		err := <-stopped
		if errors.Is(err, net.ErrClosed) {
			err = nil
		}
		list := strings.Join(ranks, ",")
		for _, c := range neighbours {
			if err == nil {
				_, _ = io.WriteString(c, list)
			}
			_ = c.Close()
		}
		return list, err
	}
}

var errKeeperFailed = errors.New("another PE of this host failed to start")

func joinList(keeper *net.UnixConn, rank int) (finish func() (string, error), err error) {
	if !sys.FromSameUser(keeper) {
		return nil, errors.New("the socket at which they meet belongs to another user")
	}
	_ = binary.Write(keeper, binary.LittleEndian, int32(rank)) // if it fails, so does the read
	if _, err := keeper.Read(make([]byte, 1)); err != nil {
		return nil, errKeeperFailed
	}
	return func() (string, error) {
		defer keeper.Close()
		list, err := io.ReadAll(keeper)
		if err != nil || len(list) == 0 {
			return "", errKeeperFailed
		}
		return string(list), nil
	}, nil
}
