package scribe

import (
	"errors"
	"fmt"
	"io/fs"
)

// CannotWrite words the failure to start a file.
func (k Kind) CannotWrite(path string, cause error) error {
	return fmt.Errorf("cannot write the %v %q: %w", k, path, withoutPath(cause))
}

// Incomplete words why a file lacks something. It returns nil if there is no cause.
func (k Kind) Incomplete(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the %v %q is incomplete: %w", k, path, withoutPath(cause))
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}

// Shortfall says how many calls were missed, if any were.
func (d *Desk) Shortfall() error {
	if missed := d.Missed.Load(); missed > 0 {
		return fmt.Errorf("it lacks %d of the calls, made by signal handlers within other calls or when memory had run out", missed)
	}
	return nil
}
