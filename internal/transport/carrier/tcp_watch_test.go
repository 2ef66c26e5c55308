package carrier

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestOnlyACutOrAStallEndsALink(t *testing.T) {
	for _, c := range []struct {
		name  string
		info  unix.TCPInfo
		moves bool
		fails bool
	}{
		{"idle", unix.TCPInfo{Snd_wnd: 1}, false, false},
		{"stopped reader", unix.TCPInfo{Last_ack_recv: 60000, Probes: 1}, false, false},
		{"stopped reader that took its window back", unix.TCPInfo{Unacked: 3, Retransmits: 5}, false, false},
		{"lossy", unix.TCPInfo{Unacked: 3, Retransmits: 2, Snd_wnd: 1}, true, false},
		{"cut", unix.TCPInfo{Last_ack_recv: 21000, Unacked: 3, Retransmits: 5, Snd_wnd: 1}, false, true},
		{"only small packets pass", unix.TCPInfo{Unacked: 3, Retransmits: 5, Snd_wnd: 1}, false, true},
	} {
		var w watch
		var err error
		for now := time.Second; now < silenceLimit+3*time.Second && err == nil; now += time.Second {
			if c.moves || now == time.Second {
				c.info.Bytes_acked++
			}
			err = w.judge(&c.info, now)
		}
		if (err != nil) != c.fails {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestFailedSendIsFinal(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = unix.Close(pair[0]), unix.Close(pair[1]) }()
	l := &tcpLink{fd: -1}
	_, first := l.Send([]byte("lost"))
	l.fd = pair[0]
	if _, second := l.Send([]byte("after the gap")); first == nil || second == nil {
		t.Errorf("got %v, and then %v", first, second)
	}
}
