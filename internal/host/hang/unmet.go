package hang

import (
	"reflect"
	"strconv"
)

// Unmet is what keeps a wait on integers from ending: the first element that fails its comparison.
type Unmet struct {
	Index        int // or -1 in a wait on a lone value
	Others       int // how many more fail
	Cmp          int // in the order of OpenSHMEM's comparisons, from zero
	Wanted, Seen any
}

// String describes the wait for a hang report. Like all that a wait does, it keeps out of package
// fmt, whose pool of buffers would order the PEs of a test for the race detector.
func (u Unmet) String() string {
	which, more := "the value", ""
	if u.Index >= 0 {
		which = "element " + decimal(u.Index)
	}
	if u.Others > 0 {
		more = " (and " + decimal(u.Others) + " more unmet)"
	}
	symbol := [...]string{"==", "!=", ">", ">=", "<", "<="}[u.Cmp]
	return "for " + which + " to be " + symbol + " " + decimal(u.Wanted) + "; it is " + decimal(u.Seen) + more
}

func decimal(integer any) string {
	v := reflect.ValueOf(integer)
	if v.CanInt() {
		return strconv.FormatInt(v.Int(), 10)
	}
	return strconv.FormatUint(v.Uint(), 10)
}
