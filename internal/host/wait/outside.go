package wait

// MayBlockOutside comes before a system call in which the PE may hang, so that the job is watched meanwhile.
func (pe *Waiter) MayBlockOutside() {
	if pe.hooks.Waiting != nil {
		pe.hooks.Waiting()
	}
}
