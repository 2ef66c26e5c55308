package carrier

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// A watch finds the cut in a connection with data on its way, which gets no keep-alive
// probes. TCP_USER_TIMEOUT would also end one whose reader is only stopped.
type watch struct {
	acknowledged uint64        // bytes
	movedAt      time.Duration // when that last grew, or had no reason to
}

func (w *watch) judge(info *unix.TCPInfo, now time.Duration) error {
	silence := time.Duration(info.Last_ack_recv) * time.Millisecond
	if silence > silenceLimit && (info.Retransmits > 1 || info.Probes > 1) {
		return fmt.Errorf("no answer for %v", silence.Round(time.Second))
	}
	// The peer's own packets may still come, while a stopped peer closes its window.
	if info.Bytes_acked != w.acknowledged || info.Unacked == 0 || info.Retransmits == 0 || info.Snd_wnd == 0 {
		w.acknowledged, w.movedAt = info.Bytes_acked, now
	}
	if stalled := now - w.movedAt; stalled > silenceLimit {
		return fmt.Errorf("it answers, but no data has reached it for %v; check that the network carries packets of the hosts' MTU", stalled.Round(time.Second))
	}
	return nil
}
