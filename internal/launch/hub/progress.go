package hub

import (
	"slices"
	"time"
)

// Progress is how far some PEs have come with reading files. It is zero if none is reading.
// A node sends its own to the hub, which sends the job's to the nodes that have a terminal.
type Progress struct {
	Age         time.Duration // since the first of them began, roughly
	Done, Total int64         // bytes
	Rate        float64       // bytes a second
	Left        time.Duration // until the last of them has finished; Unknown if that cannot be told
	HasStream   bool          // so the total is not known
	HasStdin    bool
}

// Unknown is longer than any time that is left.
const Unknown = time.Duration(1<<63 - 1)

// Add includes the progress of other PEs.
func (p *Progress) Add(q Progress) {
	p.Age, p.Left = max(p.Age, q.Age), max(p.Left, q.Left)
	p.Done, p.Total, p.Rate = p.Done+q.Done, p.Total+q.Total, p.Rate+q.Rate
	p.HasStream, p.HasStdin = p.HasStream || q.HasStream, p.HasStdin || q.HasStdin
}

// progressed passes the job's progress on at the pace of the first node that reads.
func (h *Hub) progressed(from *seat, p Progress) {
	from.progress = p
	if slices.ContainsFunc(h.seats[:from.hello.Node], func(s *seat) bool { return s.progress != Progress{} && !s.isDone }) {
		return
	}
	var all Progress
	for _, s := range h.seats {
		if !s.isDone {
			all.Add(s.progress)
		}
	}
	if h.Show != nil {
		h.Show(all)
	}
	for _, s := range h.seats {
		if s.hello.Terminal != "" {
			s.link.Send(all)
		}
	}
}

// sharesTerminal reports whether another node writes to the terminal of this one.
func (h *Hub) sharesTerminal(s *seat) bool {
	return s.hello.Terminal != "" && slices.ContainsFunc(h.seats, func(other *seat) bool {
		return other != s && other.hello.Terminal == s.hello.Terminal
	})
}
