package launch

import (
	"io"
	"time"

	"github.com/hashicorp/yamux"
)

// An agent whose launcher has been silent for silentLauncher ends its node. sshd would take hours to notice a cut.
const silentLauncher = 30 * time.Second

// streams share the connection between the launcher and an agent. One whose reader is slow does not hold up the others.
type streams struct {
	setup, hub, stdin, stdout, stderr *yamux.Stream
	ended                             <-chan struct{}
}

type duplex struct {
	io.Reader
	io.WriteCloser
}

func streamsConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.MaxStreamWindowSize, config.StreamOpenTimeout, config.StreamCloseTimeout, config.LogOutput = 1<<20, 0, 0, io.Discard
	return config
}

// openStreams is for the launcher, which leaves it to ssh to notice that a host has gone.
func openStreams(r io.Reader, w io.WriteCloser) (streams, error) {
	config := streamsConfig()
	config.EnableKeepAlive, config.ConnectionWriteTimeout = false, 1<<62
	session, _ := yamux.Client(duplex{r, w}, config) // fails only for a bad config
	return newStreams(session, session.OpenStream)
}

func acceptStreams(r io.Reader, w io.WriteCloser) (streams, error) {
	config := streamsConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout = silentLauncher/6, silentLauncher*5/6
	session, _ := yamux.Server(duplex{r, w}, config)
	return newStreams(session, session.AcceptStream)
}

func newStreams(session *yamux.Session, next func() (*yamux.Stream, error)) (s streams, err error) {
	s.ended = session.CloseChan()
	for _, stream := range []**yamux.Stream{&s.setup, &s.hub, &s.stdin, &s.stdout, &s.stderr} {
		if *stream, err = next(); err != nil {
			break
		}
	}
	return s, err
}

func copyAndClose(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from) // either end may go at any time
	_ = to.Close()
}
