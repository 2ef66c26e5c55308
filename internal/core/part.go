package core

// A Part is what another package keeps for a PE until that finalizes. Parts
// that make collective calls to close must be made in the same order on every PE.
type Part interface {
	// Closing comes before the barrier of Finalize, and Close after it.
	Closing(call string)
	Close(call string)
}

// PartOf returns a PE's part of type P, which it has create make if there is none.
func PartOf[P Part](pe *PE, create func() P) P {
	pe.mu.Lock()
	defer pe.mu.Unlock()
	for _, p := range pe.parts {
		if found, is := p.(P); is {
			return found
		}
	}
	created := create()
	pe.parts = append(pe.parts, created)
	return created
}
