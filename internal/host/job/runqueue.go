package job

import "sync/atomic"

// A RunQueue tells a thread that yields whether another of the job's is waiting for the same CPU.
// Only those that yield there write it. Package wait and C's yield_core follow the same steps.
type RunQueue struct {
	Doorbell      atomic.Uint32 // armed by threads that sleep because their yield did nothing
	Yielders      atomic.Uint32 // how many threads are in a yield, or in that sleep
	Turns         atomic.Uint32 // changes whenever one enters or leaves
	LastToGiveWay atomic.Uint32 // see MeetsOn
	_             [48]byte
}

// RunQueues has an element for each CPU. On a larger machine, some share one.
type RunQueues [512]RunQueue

// MeetsOn notes that a PE has had to give a CPU away, and reports whether the last to do so there was another. Of two PEs, only one learns that.
func (j *Job) MeetsOn(cpu, rank int) bool {
	word, mark := &j.header.runQueues[cpu%len(j.header.runQueues)].LastToGiveWay, uint32(cpu<<16|(rank+1))
	if last := word.Swap(mark); last == 0 || last == mark || last>>16 != mark>>16 {
		return false
	}
	word.Store(0)
	return true
}

// SetScheduledApart notes that the host's PEs are in more than one of the kernel's scheduling groups. No PE may have joined yet.
func (j *Job) SetScheduledApart() { j.header.areScheduledApart = true }

// RunQueues returns nil unless PEs must share CPUs, and a yield is not enough to pass one on.
func (j *Job) RunQueues() *RunQueues {
	if !j.header.areScheduledApart || !j.Crowded() {
		return nil
	}
	return &j.header.runQueues
}
