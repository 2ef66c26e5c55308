# The rows between two network namespaces, beside Open MPI, both over TCP. Needs root.

# Divides each row's count, as an operation takes a thousand times longer than on one host.
HOSTS_DIVISOR ?= 25

# Open MPI's launcher starts both. It takes each namespace for a whole machine,
# and would bind both PEs to the first core.
ACROSS := -H alpha,beta -np 2 --bind-to none
IN_CLUSTER := tests/cluster/hosts.sh

.PHONY: bench-hosts

bench-hosts: all $(BENCH)/compare $(BENCH)/c-rows $(BENCH)/peer-rows $(BENCH)/gups
	@$(IN_CLUSTER) $(COMPARE) \
		-peer '$(PEER) $(ACROSS) -x UCX_TLS=tcp,self -x UCX_NET_DEVICES=eth0 $(BENCH)/peer-rows -s $(HOSTS_DIVISOR)' \
		'C=timeout 120 $(PEER_RUN) $(ACROSS) $(BENCH)/c-rows -s $(HOSTS_DIVISOR)'
	@$(IN_CLUSTER) timeout 120 $(PEER_RUN) $(ACROSS) $(BENCH)/gups

$(BENCH)/gups: FORCE
	CGO_ENABLED=1 $(GO) build -o $@ ./examples/gups
