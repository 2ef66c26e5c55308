package fabric

import (
	"sync/atomic"

	"github.com/farside/farside/internal/base/sys"
)

// Any call of a provider may open something for a moment, as when a pool grows or a peer leaves. Holding the closed
// streams around each would cost system calls, so that is done only in a program that was last seen with one.
var hasClosedStream atomic.Bool

func lookAtStreams() { hasClosedStream.Store(sys.AnyStreamClosed()) }
