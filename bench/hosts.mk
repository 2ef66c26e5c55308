# The sweep between two network namespaces, beside Open MPI, both over TCP. Needs root.

# Open MPI's launcher starts both. It takes each namespace for a whole machine,
# and would bind both PEs to the first core.
ACROSS := -H alpha,beta -np 2 --bind-to none
IN_CLUSTER := tests/cluster/hosts.sh

PEER_ACROSS := Open MPI=timeout 60 $(PEER_RUN) $(ACROSS) -x UCX_TLS=tcp,self -x UCX_NET_DEVICES=eth0
RUN_ACROSS := timeout 120 $(PEER_RUN) $(ACROSS)

.PHONY: bench-hosts bench-hosts-sweep

bench-hosts: bench-hosts-sweep $(BENCH)/gups
	@$(IN_CLUSTER) $(RUN_ACROSS) $(BENCH)/gups

bench-hosts-sweep: all $(BENCH)/compare $(BENCH)/c-sweep $(BENCH)/peer-sweep $(BENCH)/sweep
	@$(IN_CLUSTER) $(COMPARE) -worst-first -peer '$(PEER_ACROSS) $(BENCH)/peer-sweep -far $(PICKED)' \
		'C=$(RUN_ACROSS) $(BENCH)/c-sweep -far $(PICKED)' 'Go=$(RUN_ACROSS) $(BENCH)/sweep $(PICKED)' \
		'C, in clear=$(RUN_ACROSS) -x FARSIDE_ENCRYPT=off $(BENCH)/c-sweep -far $(PICKED)'

$(BENCH)/gups: FORCE
	CGO_ENABLED=1 $(GO) build -o $@ ./examples/gups
