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

.PHONY: bench-hosts bench-hosts-sweep bench-overlap bench-start

bench-hosts: bench-hosts-sweep $(BENCH)/gups
	@$(IN_CLUSTER) $(RUN_ACROSS) $(BENCH)/gups

bench-hosts-sweep: all $(BENCH)/compare $(BENCH)/c-sweep $(BENCH)/peer-sweep $(BENCH)/sweep
	@$(IN_CLUSTER) $(COMPARE) -worst-first -kinds -peer '$(PEER_ACROSS) $(BENCH)/peer-sweep -far $(WITHOUT_PONGS)' $(call between_hosts,$(RUN_ACROSS))

# The empty job of 48 PEs on three hosts, beside Hydra: through a real sshd, and then with logins that cost nothing.
THREE_HOSTS := alpha:16,beta:16,gamma:16
start_of = -repeat 11 -whole $(1) -peer 'Hydra=mpiexec.hydra -launcher-exec $(2) -hosts $(THREE_HOSTS) $(abspath $(BENCH))/$(3)' \
	'ssh=env PATH=$(dir $(2)):$(PATH) $(BUILD)/bin/farside run --launcher ssh --hosts $(THREE_HOSTS) $(BENCH)/$(3)' \
	'join=bench/join.sh $(2) $(abspath $(BUILD))/bin/farside -n 16 $(abspath $(BENCH))/$(3)' \
	'one host=$(BUILD)/bin/farside run -n 48 $(BENCH)/$(3)'
STAND_IN := $(abspath $(BENCH))/stand-in/ssh

bench-start: all $(BENCH)/compare $(BENCH)/empty $(BENCH)/c-empty $(STAND_IN)
	@$(IN_CLUSTER) tests/cluster/sshd.sh $(COMPARE) $(call start_of,go_sshd,$(shell command -v ssh),empty)
	@$(IN_CLUSTER) tests/cluster/sshd.sh $(COMPARE) $(call start_of,c_sshd,$(shell command -v ssh),c-empty)
	@$(IN_CLUSTER) $(COMPARE) $(call start_of,go_no_login,$(STAND_IN),empty)
	@$(IN_CLUSTER) $(COMPARE) $(call start_of,c_no_login,$(STAND_IN),c-empty)

# A started reduction and as much computing, over a link that delays each packet by so many milliseconds. HOSTS=alpha:2,beta:2 picks another job.
DELAY ?= 1
HOSTS ?= alpha:1,beta:1
bench-overlap: all $(BENCH)/overlap $(STAND_IN)
	@$(IN_CLUSTER) tests/cluster/delay.sh $(DELAY) env PATH="$(dir $(STAND_IN)):$$PATH" $(RUN) --launcher ssh --hosts $(HOSTS) $(BENCH)/overlap

$(STAND_IN): tests/cluster/ssh.sh
	install -D $< $@

$(BENCH)/gups: FORCE
	CGO_ENABLED=1 $(GO) build -o $@ ./examples/gups

include bench/fabric.mk
