package core

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/farside/farside/internal/base/mem"
	"github.com/farside/farside/internal/core/coll"
	"github.com/farside/farside/internal/host/job"
)

// An elsewhere is another PE's error. Only its text and the system's error number travel.
type elsewhere struct {
	text  string
	errno syscall.Errno
}

func (e elsewhere) Error() string { return e.text }

func (e elsewhere) Unwrap() error {
	if e.errno == 0 {
		return nil
	}
	return e.errno
}

// FirstError is collective. It returns nil if every member passes nil. Otherwise a member that has an error
// gets that back, and the others get that of the first such member, with its rank.
func (t *Team) FirstError(call string, err error) error {
	var failures coll.Counts
	if err != nil {
		failures[0] = 1
	}
	if t.group.Tally(call, coll.Subject{}, failures)[0] == 0 {
		return nil
	}
	type report struct {
		failed bool
		length int
		errno  syscall.Errno
	}
	mine, text := report{}, []byte(nil)
	if err != nil {
		text = []byte(err.Error())
		if fault := job.ErrorToFault(err); fault != nil { // which names its PE and call, as the result does again
			text = []byte(fault.Cause.Error())
		}
		errno, _ := errors.AsType[syscall.Errno](err)
		mine = report{true, len(text), errno}
	}
	reports, bytes := make([]report, t.Size()), &coll.Element{Width: 1}
	t.group.FixedCollect(call, coll.Gather, bytes, mem.Bytes(reports), mem.BytesOf(&mine))
	first := 0
	for !reports[first].failed {
		first++
	}
	theirs := make([]byte, reports[first].length)
	t.group.Broadcast(call, bytes, len(theirs), first, theirs, text)
	if err != nil {
		return err
	}
	return t.pe.Faultf(call, "%w", elsewhere{fmt.Sprintf("on PE %d: %s", t.group.Members().Rank(first), theirs), reports[first].errno})
}
