package core

// Bypass says that the outermost transport, which Wrap has installed, need see no more puts, gets or atomics.
// Each block then goes back to its fast paths. Can stays as it is, since all PEs must agree on it.
func (pe *PE) Bypass() {
	if !pe.isBypassed.Load() {
		pe.isBypassed.Store(true)
	}
}

// Transport returns the PE's, for an operation on a live block that has taken no fast path.
func (b *Block) Transport() Transport {
	if b.PE.isBypassed.Load() {
		b.openFastPaths()
	}
	return b.PE.outermost
}

// openFastPaths stores words that other goroutines' inlined code loads plainly. Either value leads them to a right path.
//
//go:norace
func (b *Block) openFastPaths() {
	can := &b.PE.beneath
	switch isFar := b.PE.network != nil && b.far == nil; {
	case isFar && b.Outboxes != can.Outboxes:
		b.Outboxes = can.Outboxes
	case !isFar && b.Direct != can.NearDirect && b.InARow != 0:
		b.Direct = can.NearDirect
	}
}
