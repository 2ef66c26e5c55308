package carrier

import (
	"sync"

	"github.com/farside/farside/internal/base/sys"
)

// A Mutex first yields the core, which its holder may have lost to the caller. A goroutine that parks
// would be woken onto the progress thread's P, and could wait there for milliseconds while that thread dozes.
type Mutex struct{ sync.Mutex }

// Lock takes the mutex.
func (m *Mutex) Lock() {
	const yields = 200
	for range yields {
		if m.TryLock() {
			return
		}
		sys.Yield()
	}
	m.Mutex.Lock()
}
