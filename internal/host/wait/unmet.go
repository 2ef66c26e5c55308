package wait

import "fmt"

// Unmet is what keeps a wait on integers from ending: the first element that fails its comparison.
type Unmet struct {
	Index        int // or -1 in a wait on a lone value
	Others       int // how many more fail
	Cmp          int // in the order of OpenSHMEM's comparisons, from zero
	Wanted, Seen any
}

// String describes the wait for a hang report.
func (u Unmet) String() string {
	which, more := "the value", ""
	if u.Index >= 0 {
		which = fmt.Sprint("element ", u.Index)
	}
	if u.Others > 0 {
		more = fmt.Sprintf(" (and %d more unmet)", u.Others)
	}
	symbol := [...]string{"==", "!=", ">", ">=", "<", "<="}[u.Cmp]
	return fmt.Sprintf("for %s to be %s %d; it is %d%s", which, symbol, u.Wanted, u.Seen, more)
}
