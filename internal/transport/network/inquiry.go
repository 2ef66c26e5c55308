package network

import (
	"math"
	"time"

	"github.com/farside/farside/internal/base/mem"
)

// Hosts that share no job.Job use these to look for hangs together.

// answerStream stands in place of a team, for the messages that answer inquiries: each is a length and the text.
const answerStream = math.MaxUint64

// Inquire returns what a peer's Config.Explain does, or nil if the peer has
// gone. It waits for a peer that is stopped. Calls must not overlap.
func (n *Network) Inquire(rank int) []byte {
	p := n.peer(rank)
	p.mu.Lock()
	p.tell(codeInquiry, 0)
	p.mu.Unlock()
	read := func(dst []byte) bool {
		for pause := 100 * time.Microsecond; !p.stateIs(closed) && n.dialing.Err() == nil; pause = min(2*pause, checkTime) {
			if dst = dst[n.take(stream{answerStream, rank}, dst):]; len(dst) == 0 {
				return true
			}
			time.Sleep(pause)
		}
		return false
	}
	var length uint32
	if !read(mem.BytesOf(&length)) {
		return nil
	}
	if answer := make([]byte, length); read(answer) {
		return answer
	}
	return nil
}

// answerInquiry needs the peer's lock.
func (p *peer) answerInquiry() {
	var text []byte
	if p.n.Explain != nil {
		text = p.n.Explain()
	}
	length := uint32(len(text))
	for head := mem.BytesOf(&length); len(head)+len(text) > 0; {
		head, text = p.addMessage(answerStream, p.rank, head, text)
	}
	p.flush()
}
