#!/usr/bin/env bash
# Usage: hosts.sh delay.sh MILLISECONDS COMMAND [ARGUMENT...]
#
# Delays each packet to and from beta, and runs COMMAND. It needs Debian's vde-switch and vde-wirefilter, but no netem in the kernel.
set -euo pipefail
(($# > 1)) && [[ -n ${TEST_CLUSTER_SSH-} ]] || { echo "usage: hosts.sh delay.sh MILLISECONDS COMMAND [ARGUMENT...]" >&2; exit 2; }
hash vde_switch wirefilter 2>/dev/null || { echo "delay.sh: install vde-switch and vde-wirefilter" >&2; exit 1; }

# The switches are in the namespace of the cluster's first process.
at_switches() { nsenter --net=/proc/1/ns/net "$@"; }

at_switches ip -batch - <<-END
	link delete beta1
	tuntap add near mode tap
	tuntap add far mode tap
	link add detour up type bridge
	link set beta0 master detour
	link set near up master detour
	link set far up master switch0
END
# A wire needs no core of its own, so these two take one from the PEs at once.
at_switches chrt --fifo 1 vde_switch --daemon --hub --tap near --sock /run/wire </dev/null
at_switches setsid -f sh -c "sleep infinity | chrt --fifo 1 wirefilter -v /run/wire:tap://far -d $1" </dev/null >/run/wire.log 2>&1
shift
exec "$@"
