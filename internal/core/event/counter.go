package event

// A Counter is told of short calls that a binding does by itself, in place of a tool's transport. They neither block nor panic.
type Counter interface {
	// Count comes before the call, and Counted after. As a rule it returns nil.
	Count(c Category, call string, target, bytes int) Ender
}

// Counted takes what Count has returned.
func Counted(e Ender) {
	if e != nil {
		e.End(true)
	}
}
