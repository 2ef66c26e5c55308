package launch

// Join makes this host one of a job's nodes, each of which is started by itself.
type Join struct {
	Address     string // HOST:PORT, where node 0 listens
	Nodes, Node int
}
