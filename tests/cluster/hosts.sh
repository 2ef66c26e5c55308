#!/usr/bin/env bash
# Usage: hosts.sh COMMAND [ARGUMENT...]
#
# Makes a cluster out of namespaces, and runs COMMAND on its first host. Needs root.
# Nothing in it can reach this machine's network, and all of it, daemons
# included, is gone when COMMAND ends.
#
#   host    eth0        eth1           spare0, which leads nowhere
#   alpha   192.0.2.1   198.51.100.1   203.0.113.1
#   beta    192.0.2.2   198.51.100.2   203.0.113.2
#   gamma   192.0.2.3   198.51.100.3   203.0.113.3
#
# The hosts share their files and see each other's processes. ssh.sh leads from one to another.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

# The end of a PID namespace's first process kills the others.
if (($$ != 1)); then
	((EUID == 0)) || { echo "hosts.sh: making network namespaces needs root" >&2; exit 1; }
	exec setpriv --pdeathsig KILL unshare --net --mount --pid --kill-child --mount-proc "$BASH" "$0" "$@"
fi

mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs /dev/shm
mkdir /run/uts
echo '127.0.0.1 localhost' >/run/hosts
for bridge in switch0 switch1; do
	ip link add "$bridge" up type bridge
done

number=0
for host in alpha beta gamma; do
	number=$((number + 1))
	echo "192.0.2.$number $host" >>/run/hosts
	touch "/run/uts/$host"
	unshare "--uts=/run/uts/$host" hostname "$host"
	ip netns add "$host"
	# The useless interface comes first, where a careless choice would fall.
	ip -netns "$host" -batch - <<-END
		link set lo up
		link add spare0 up type veth peer name spare1
		link set spare1 up
		address add 203.0.113.$number/24 dev spare0
		link add eth0 up type veth peer name ${host}0 netns 1
		address add 192.0.2.$number/24 dev eth0
		link add eth1 up type veth peer name ${host}1 netns 1
		address add 198.51.100.$number/24 dev eth1
	END
	ip link set "${host}0" up master switch0
	ip link set "${host}1" up master switch1
done
mount --bind /run/hosts /etc/hosts

export TEST_CLUSTER_SSH=$here/ssh.sh
export HYDRA_LAUNCHER=ssh HYDRA_LAUNCHER_EXEC=$TEST_CLUSTER_SSH
export OMPI_MCA_plm_rsh_agent=$TEST_CLUSTER_SSH OMPI_MCA_oob_tcp_if_include=eth0 OMPI_MCA_btl_tcp_if_include=eth0
export PRTE_MCA_plm_ssh_agent=$TEST_CLUSTER_SSH
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# This shell stays, to reap the orphans.
trap 'exit 130' INT TERM
nsenter --net=/run/netns/alpha --uts=/run/uts/alpha "$@" <&0 &
wait $!
