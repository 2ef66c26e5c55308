package trace

import (
	"fmt"

	"github.com/farside/farside/internal/observe/ledger"
)

// appendLedgers adds an event for each PE that has been in a collective with data.
func appendLedgers(b []byte, ledgers []ledger.Ledger) []byte {
	for _, l := range ledgers {
		given := appendRuns(nil, l.Accounts)
		if given == nil && l.Moving() == 0 {
			continue
		}
		b = fmt.Appendf(b, `{"name":"collective_totals","ph":"M","pid":%d,"args":{"moving":`, FirstPID+l.Rank)
		b = fmt.Appendf(appendMicroseconds(b, int64(l.Moving())), `,"given":[%s]}},`+"\n", given)
	}
	return b
}

// appendRuns adds [first, count, bytes, calls] for each run of PEs that were given the same.
func appendRuns(b []byte, accounts []ledger.Account) []byte {
	separator := ""
	for first, end := 0, 0; first < len(accounts); first = end {
		bytes, calls := accounts[first].Bytes.Load(), accounts[first].Calls.Load()
		for end = first + 1; end < len(accounts) && accounts[end].Bytes.Load() == bytes && accounts[end].Calls.Load() == calls; {
			end++
		}
		if calls > 0 {
			b, separator = fmt.Appendf(b, "%s[%d,%d,%d,%d]", separator, first, end-first, bytes, calls), ","
		}
	}
	return b
}
