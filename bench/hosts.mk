# The sweep between two network namespaces, beside Open MPI, both over TCP. Needs root.

# Open MPI's launcher starts both. It takes each namespace for a whole machine,
# and would bind both PEs to the first core.
ACROSS := -H alpha,beta -np 2 --bind-to none
IN_CLUSTER := tests/cluster/hosts.sh

PEER_ACROSS := Open MPI=timeout 60 $(PEER_RUN) $(ACROSS) -x UCX_TLS=tcp,self -x UCX_NET_DEVICES=eth0
RUN_ACROSS := timeout 120 $(PEER_RUN) $(ACROSS)

# The contenders, given the command that starts a job. Only Farside runs the ping-pongs with no blocking call, in which Open MPI would hang.
between_hosts = 'C=$(1) $(BENCH)/c-sweep -far $(WITH_PONGS)' 'Go=$(1) $(BENCH)/sweep $(WITH_PONGS)' \
	'C, in clear=$(1) env FARSIDE_ENCRYPT=off $(BENCH)/c-sweep -far $(WITH_PONGS)' 'Go, in clear=$(1) env FARSIDE_ENCRYPT=off $(BENCH)/sweep $(WITH_PONGS)'
WITH_PONGS = $(or $(PICKED),$(comma)unattended)
WITHOUT_PONGS = $(subst unattended,ping_pong,$(PICKED))

.PHONY: bench-hosts bench-hosts-sweep

bench-hosts: bench-hosts-sweep $(BENCH)/gups
	@$(IN_CLUSTER) $(RUN_ACROSS) $(BENCH)/gups

bench-hosts-sweep: all $(BENCH)/compare $(BENCH)/c-sweep $(BENCH)/peer-sweep $(BENCH)/sweep
	@$(IN_CLUSTER) $(COMPARE) -worst-first -kinds -peer '$(PEER_ACROSS) $(BENCH)/peer-sweep -far $(WITHOUT_PONGS)' $(call between_hosts,$(RUN_ACROSS))

$(BENCH)/gups: FORCE
	CGO_ENABLED=1 $(GO) build -o $@ ./examples/gups

include bench/fabric.mk
