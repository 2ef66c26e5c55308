# Ghost exchanges beside PETSc on Open MPI, from Debian's libpetsc-real-dev.

HALO_PES ?= 2
MPI_OVER_TCP = $(subst vader,tcp,$(MPI_RUN)) $(ACROSS)

.PHONY: bench-halo bench-halo-hosts

bench-halo: all $(BENCH)/compare $(BENCH)/halo $(BENCH)/petsc
	@$(COMPARE) -peer 'PETSc=timeout 120 $(MPI_RUN) -np $(HALO_PES) $(BENCH)/petsc $(ROWS)' 'halo=$(RUN) -n $(HALO_PES) $(BENCH)/halo $(ROWS)'

# Between two network namespaces, as in hosts.mk. Needs root.
bench-halo-hosts: all $(BENCH)/compare $(BENCH)/halo $(BENCH)/petsc
	@$(IN_CLUSTER) $(COMPARE) -peer 'PETSc=timeout 120 $(MPI_OVER_TCP) $(BENCH)/petsc $(ROWS)' \
		'halo=$(RUN_ACROSS) $(BENCH)/halo $(ROWS)' 'halo, in clear=$(RUN_ACROSS) env FARSIDE_ENCRYPT=off $(BENCH)/halo $(ROWS)'

$(BENCH)/halo: FORCE
	CGO_ENABLED=1 $(GO) build -o $@ ./bench/halo

$(BENCH)/petsc: bench/c/petsc.c
	@pkg-config petsc || { echo "PETSc is missing: install libpetsc-real-dev"; exit 1; }
	@mkdir -p $(@D)
	$(MPI_CC) -O2 $(WARNINGS) -o $@ $< $$(pkg-config --cflags --libs petsc)
