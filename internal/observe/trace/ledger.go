package trace

import (
	"fmt"
	"sync/atomic"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/event"
	"github.com/farside/farside/internal/host/job"
)

// A ledger has the totals of one PE's collectives, as an event for each pair would multiply a trace by the size of the team.
// It lies in the job's pool, with an account for every PE after it. The PE adds, and the drain reads.
type ledger struct {
	next   job.Offset // constant once the ledger is listed, like rank
	rank   uint32
	moving atomic.Int64 // in nanoseconds
}

// An account is what a PE has given to one other.
type account struct{ bytes, calls atomic.Uint64 }

// An openLedger is a view of a ledger. It has no accounts if there was no memory for it.
type openLedger struct {
	*ledger
	accounts []account
}

func ledgerSize(j *job.Job) int { return mem.SizeOf[ledger]() + j.Size()*mem.SizeOf[account]() }

func viewLedger(j *job.Job, piece []byte) openLedger {
	return openLedger{mem.As[ledger](piece), mem.View[account](piece[mem.SizeOf[ledger]():], j.Size())}
}

func (r *Recorder) newLedger() openLedger {
	offset, piece, err := r.job.Take(ledgerSize(r.job))
	if err != nil {
		r.Missed().Add(1)
		return openLedger{ledger: new(ledger)}
	}
	l := viewLedger(r.job, piece)
	for l.rank = uint32(r.rank); ; {
		l.next = job.Offset(r.header.ledgers.Load())
		if r.header.ledgers.CompareAndSwap(uint64(l.next), uint64(offset)) {
			return l
		}
	}
}

// Begin implements event.Tool, for a binding that records its calls by itself.
func (*Recorder) Begin(event.Call) event.Ender { return nil }

// Touch implements event.Tool.
func (*Recorder) Touch(event.Access, []byte) {}

// Note implements event.Tool.
func (r *Recorder) Note(s event.Step) {
	if r.HasStopped() {
		return
	}
	switch s.Kind {
	case event.Gives:
		if accounts := r.ledger().accounts; accounts != nil {
			accounts[s.Name].bytes.Add(uint64(s.Size))
			accounts[s.Name].calls.Add(1)
		}
	case event.Moved:
		r.ledger().moving.Add(int64(s.Size))
	}
}

// appendLedgers adds an event for each ledger, from the newest on.
func (f *formatter) appendLedgers(b []byte, newest job.Offset) ([]byte, error) {
	for offset := newest; offset != 0; {
		piece, err := f.job.Bytes(offset, ledgerSize(f.job))
		if err != nil {
			return b, err
		}
		l := viewLedger(f.job, piece)
		b = fmt.Appendf(b, `{"name":"collective_totals","ph":"M","pid":%d,"args":{"moving":`, FirstPID+l.rank)
		b = append(appendMicroseconds(b, l.moving.Load()), `,"given":[`...)
		b, offset = append(appendRuns(b, l.accounts), "]}},\n"...), l.next
	}
	return b, nil
}

// appendRuns adds [first, count, bytes, calls] for each run of PEs that were given the same.
func appendRuns(b []byte, accounts []account) []byte {
	separator := ""
	for first, end := 0, 0; first < len(accounts); first = end {
		bytes, calls := accounts[first].bytes.Load(), accounts[first].calls.Load()
		for end = first + 1; end < len(accounts) && accounts[end].bytes.Load() == bytes && accounts[end].calls.Load() == calls; {
			end++
		}
		if calls > 0 {
			b, separator = fmt.Appendf(b, "%s[%d,%d,%d,%d]", separator, first, end-first, bytes, calls), ","
		}
	}
	return b
}
