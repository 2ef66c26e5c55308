#!/usr/bin/env bash
# Makes a software RDMA device, on an interface that leads nowhere. Only for a guest, as it undoes nothing.
set -euo pipefail
[[ -v TEST_GUEST_PROGRAMS ]] || { echo "rxe.sh: this is not a guest; use make test-guest" >&2; exit 1; }

modprobe --all crc32_generic rdma_rxe rdma_ucm
echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad # or the address could not be used for a second or two
ip link add fabric up type veth peer name fabric-end
ip link set fabric-end up
ip address add 192.0.2.1/24 dev fabric
rdma link add rxe0 type rxe netdev fabric
timeout 30 bash -c 'until grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state; do sleep 0.1; done'
prlimit --pid $PPID --memlock=unlimited # as on a cluster
