package job

import "golang.org/x/sys/unix"

// A Presence is a byte of the control file that processes lock while they
// live. The kernel drops such a lock at any death, and a fork does not copy it.
type Presence int64

// Who is present.
const (
	RecordingPEs  Presence = iota
	PEsInHandlers          // C keeps this one
	FirstScribe            // and one more for each further kind
)

func (j *Job) lock(p Presence, command int, kind int16) (unix.Flock_t, error) {
	for {
		lock := unix.Flock_t{Type: kind, Start: int64(p), Len: 1}
		if err := unix.FcntlFlock(uintptr(j.control.FD()), command, &lock); err != unix.EINTR {
			return lock, err
		}
	}
}

// Declare counts this process as present until it ends.
func (j *Job) Declare(p Presence) error {
	_, err := j.lock(p, unix.F_SETLKW, unix.F_RDLCK)
	return err
}

// IsPresent reports whether another process has declared p.
func (j *Job) IsPresent(p Presence) bool {
	lock, err := j.lock(p, unix.F_GETLK, unix.F_WRLCK)
	return err == nil && lock.Type != unix.F_UNLCK
}

// AwaitAbsence blocks until the other processes that declared p have ended.
func (j *Job) AwaitAbsence(p Presence) error {
	_, err := j.lock(p, unix.F_SETLKW, unix.F_WRLCK)
	return err
}
