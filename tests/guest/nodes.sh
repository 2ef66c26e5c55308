#!/usr/bin/env bash
# Stops the kernel from moving threads and pages by itself, so that every move is Farside's, and makes a cpuset with only node 0's memory.
# Only for a guest, as it undoes nothing.
set -euo pipefail
[[ -v TEST_GUEST_PROGRAMS ]] || { echo "nodes.sh: this is not a guest; use make test-guest" >&2; exit 1; }

echo 0 >/proc/sys/kernel/numa_balancing
mkdir /run/cpuset
mount -t cgroup -o cpuset cpuset /run/cpuset
cd /run/cpuset
echo 0 >cpuset.sched_load_balance
mkdir node0
echo 0 >node0/cpuset.sched_load_balance
echo 0-3 >node0/cpuset.cpus
echo 0 >node0/cpuset.mems
