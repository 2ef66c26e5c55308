PREFIX ?= /usr/local
GO ?= go
BUILD := build
GENERATED := $(BUILD)/generated
# A warning that a newer compiler adds must not break a user's build.
WERROR := $(if $(filter true,$(CI)),-Werror)
WARNINGS := -Wall -Wextra $(WERROR)
PRODUCTS := $(BUILD)/bin/farside $(BUILD)/lib/libfarside.so $(BUILD)/lib/libfarside-core.so

ifdef HOLDS_BUILD_LOCK
# The generator runs before any rule is read, so the rules see its files as plain sources. It rewrites only those that change.
# With the flags of the farside command, the two share Go's cache.
$(shell CGO_ENABLED=0 GOARCH= $(GO) run -trimpath ./internal/tools/gen/cmd built $(BUILD))
$(if $(filter-out 0,$(.SHELLSTATUS)),$(error the sources in $(GENERATED) could not be generated))

include capi/capi.mk
include capi/hooks/hooks.mk
include java/java.mk
include probes/probes.mk
include packaging/install.mk
else

.PHONY: all install test test-race test-chaos test-check test-arm64 test-hosts test-cma test-cluster test-guest lint clean FORCE

# A second make does the work: on all cores, and under a lock, as tests install side by side.
all install:
	@mkdir -p $(BUILD)
	@flock -o $(BUILD) $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) HOLDS_BUILD_LOCK=1 $@

$(PRODUCTS): all ;

test:
	$(GO) test ./...

# These packages share nothing between goroutines, and their tests are slow under the detector.
SEQUENTIAL := /csvfile$$|/check/model$$|/observe/profile$$
test-race:
	$(GO) test -race -short $$($(GO) list ./access ./upc ./dist/... ./halo ./shmem/... ./internal/... | grep -Ev '$(SEQUENTIAL)')
	$(GO) test -race ./tests -run Shmemtest

# Those whose tests start jobs, and so take -launcher.
EXAMPLES := $(patsubst %/main_test.go,./%,$(wildcard examples/*/main_test.go))

# These tests only sleep, run out of memory, or ignore -launcher, so to repeat them with other flags gains nothing.
NOT_REPEATED := Memcheck|Shmemtest|JavaHook|NeverEnds|SlowStart|GivesNoMapping|OpensNoPort|BatchScripts|TooFewThreads|Shortage|CoreOutOfMemory|TestBar|NoBar|HangReportNames|TooManyThreads|WantOfMemory

# No correct program may fail under chaos. Poison touches pages, which one test counts.
test-chaos:
	$(GO) test -short ./shmem -transport chaos
	$(GO) test -short ./tests ./tests/capi ./tests/upc $(EXAMPLES) -skip '$(NOT_REPEATED)|CostsOnlyTouchedPages' -launcher --chaos=1

# No correct program may raise an alarm. The tests that are left out use other launchers or checkers.
test-check:
	$(GO) test -short ./tests ./tests/capi ./tests/upc ./tests/java $(EXAMPLES) -skip '$(NOT_REPEATED)|AddressSanitizer|CxxStreams|NeighboursHandlers' -launcher --check

# Needs Debian's qemu-user. Tests that run programs of their own are left out.
# So is the store-buffering test: QEMU lets LDAR pass an earlier STLR, which arm64 forbids. tests/upc checks those instructions. It makes no huge pages either.
test-arm64:
	GOARCH=arm64 $(GO) test -short -exec qemu-aarch64 -skip 'TestStoreBuffering|HugePages' ./access ./upc ./shmem/... ./internal/host/heap ./internal/base/folds ./internal/base/mem ./internal/base/sys

# The Go and C suites over virtual hosts, and part of them again over the software transports of Debian's libucx-dev and libfabric-dev.
OVER_HOSTS := -launcher '--virtual-hosts 2'
OVER_UCX := FARSIDE_CARRIER=ucx UCX_TLS=tcp UCX_NET_DEVICES=lo
OVER_UCX_POSIX := FARSIDE_CARRIER=ucx UCX_TLS=posix,self UCX_POSIX_ERROR_HANDLING=y
OVER_LIBFABRIC := FARSIDE_CARRIER=libfabric FI_PROVIDER=tcp FI_TCP_IFACE=lo
OVER_LIBFABRIC_SHM := FARSIDE_CARRIER=libfabric FI_PROVIDER=shm
IN_CLEAR := FARSIDE_ENCRYPT=off
# The go command does not see what a C library reads of the environment, and would reuse another carrier's result.
MIX := $(GO) test -count=1 ./internal/transport/network -run RandomMix
test-hosts:
	$(GO) test ./shmem -short -transport hosts
	$(GO) test -p 1 ./tests ./tests/capi $(EXAMPLES) -skip '$(NOT_REPEATED)' $(OVER_HOSTS)
	$(OVER_UCX) $(GO) test ./internal/transport/network
	$(OVER_UCX) $(GO) test ./tests/capi -run EveryName $(OVER_HOSTS)
	$(IN_CLEAR) $(OVER_UCX) $(MIX)
	$(IN_CLEAR) $(OVER_UCX_POSIX) $(MIX) -short
	$(OVER_LIBFABRIC) $(GO) test -count=1 -short ./internal/transport/network
	$(OVER_LIBFABRIC) $(IN_CLEAR) $(GO) test -count=1 ./tests/capi -run EveryName $(OVER_HOSTS)
	$(IN_CLEAR) $(OVER_LIBFABRIC) $(MIX)
	$(OVER_LIBFABRIC_SHM) $(MIX) -short
	$(IN_CLEAR) $(OVER_LIBFABRIC_SHM) $(MIX) -short

# Transfers with stopped targets. Debian's UCX is too old to make them without a device, so this needs micromamba.
test-cma: $(BUILD)/ucx/lib/libucp.so.0
	$(GO) test -tags cma -count=1 ./tests/rdma
	$(IN_CLEAR) $(OVER_UCX_POSIX) UCX_TLS=posix,cma LD_LIBRARY_PATH=$(abspath $(<D)) $(MIX)

$(BUILD)/ucx/lib/libucp.so.0:
	micromamba create --quiet --yes --prefix $(abspath $(BUILD)/ucx) --override-channels --channel conda-forge ucx=1.22

# Needs root, micromamba and the launchers: see docs/cluster.md.
test-cluster: $(BUILD)/openmpi5/bin/mpicc
	$(GO) test -tags cluster -count=1 ./tests/cluster

$(BUILD)/openmpi5/bin/mpicc:
	micromamba create --quiet --yes --prefix $(abspath $(BUILD)/openmpi5) --override-channels --channel conda-forge openmpi=5

# NFS and SMB servers, an RDMA device, and two memory nodes, in a QEMU guest. Needs Debian's qemu-system-x86, busybox-static, kmod, libucx-dev and libfabric-dev, but not root.
GUEST_PACKAGES := acl cifs-utils e2fsprogs ibverbs-providers iproute2 nfs-kernel-server numactl samba
test-guest: $(BUILD)/guest
	$(GO) test -tags guest -count=1 -timeout 30m ./tests/guest

$(BUILD)/guest: internal/tools/testguest/unpack.sh Makefile
	$< $@ $(GUEST_PACKAGES)

lint:
	$(GO) vet -tags cluster,cma,guest,manual ./...
	GOARCH=arm64 $(GO) vet ./...
	golangci-lint run --build-tags cluster,cma,guest,manual ./...

clean:
	rm -rf $(BUILD)

include packaging/package.mk
include bench/bench.mk
include bench/hosts.mk
include bench/halo.mk

endif
