# The sweep over UCX's shared-memory transport, beside Open MPI. That is a wire with no delay, and shows what the software alone costs.

WIRE := UCX_TLS=posix,self
# Without "sshmem mmap", Open MPI would use loads and stores, which no fabric matches.
PEER_ON_FABRIC := $(PEER) -x $(WIRE) --mca sshmem mmap -np 2
RUN_ON_FABRIC := env $(WIRE) UCX_POSIX_ERROR_HANDLING=y FARSIDE_CARRIER=ucx $(RUN) -n 2 --virtual-hosts 2

.PHONY: bench-fabric

bench-fabric: all $(BENCH)/compare $(BENCH)/c-sweep $(BENCH)/peer-sweep $(BENCH)/sweep
	@$(COMPARE) -worst-first -kinds -peer '$(PEER_ON_FABRIC) $(BENCH)/peer-sweep -far $(WITHOUT_PONGS)' $(call between_hosts,$(RUN_ON_FABRIC))
	@$(GO) test ./internal/transport/carrier -run '^$$' -bench Cipher | awk '/^Benchmark/ { print "To seal 1 MiB takes", $$3, "ns." }'
