package launch

import (
	"net"
	"os"
	"strconv"

	"github.com/farside/farside/internal/host/job"
)

const (
	secretVariable = "FARSIDE_SECRET"
	shortestSecret = 16
)

// Join makes this host one of a job's nodes, each of which is started by itself.
type Join struct {
	Address     string // HOST:PORT, where node 0 listens
	Nodes, Node int
}

func (cfg Config) checkJoin() error {
	j := cfg.Join
	host, port, err := net.SplitHostPort(j.Address)
	number, _ := strconv.ParseUint(port, 10, 16)
	secret := os.Getenv(secretVariable)
	switch {
	case err != nil || host == "" || number == 0 || strconv.FormatUint(number, 10) != port:
		return failf(StatusUsage, "--join %q: want node 0's HOST:PORT, as in alpha:7000 or [2001:db8::1]:7000", j.Address)
	case len(cfg.Hosts) > 0 || cfg.Launcher != "":
		return failf(StatusUsage, "--join starts PEs on this host only, so it goes with neither --hosts nor --launcher")
	case len(cfg.Parts) > 0:
		return failf(StatusUsage, `--join takes no ":"; give each node its own program instead`)
	case j.Nodes < 1 || j.Nodes > job.MaxSize:
		return failf(StatusUsage, "--join needs --nodes, the number of hosts that join")
	case j.Node < 0 || j.Node >= j.Nodes:
		return failf(StatusUsage, "this is node %d, but with --nodes %d the numbers go from 0 to %d", j.Node, j.Nodes, j.Nodes-1)
	case secret == "":
		return failf(StatusUsage, "--join needs the same %s on every node; make one with: head -c 24 /dev/urandom | base64", secretVariable)
	case len(secret) < shortestSecret:
		return failf(StatusUsage, "%s has %d bytes, and needs at least %d", secretVariable, len(secret), shortestSecret)
	}
	return nil
}
