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
