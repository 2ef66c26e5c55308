package sys

import "time"

var start = time.Now()

// Now returns the time since the process started, which is never zero.
func Now() time.Duration { return time.Since(start) }
