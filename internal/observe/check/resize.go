package check

import "github.com/farside/farside/internal/observe/check/record"

// spareBlock takes a new block's bytes out of those that its segment has freed so far. A PE records a resize
// as it leaves the barrier, when other PEs may already have used the new block.
func spareBlock(segment []record.Record, block record.Record) []record.Record {
	for i, freed := range segment {
		end, blockEnd := freed.Address+freed.Size, block.Address+block.Size
		if freed.Kind != record.Free || freed.Flags&record.Private != 0 || end <= block.Address || blockEnd <= freed.Address {
			continue
		}
		segment[i].Size = max(block.Address, freed.Address) - freed.Address
		if end > blockEnd {
			freed.Address, freed.Size = blockEnd, end-blockEnd
			segment = append(segment, freed)
		}
	}
	return segment
}
