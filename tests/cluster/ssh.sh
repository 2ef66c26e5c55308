#!/bin/sh
# Usage: ssh.sh [-OPTION...] HOST COMMAND...
#
# Stands in for ssh among the hosts of hosts.sh. Like ssh, it hands the command
# to a shell, in another folder and without the caller's environment.
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
[ -e "/run/uts/$host" ] || { echo "ssh.sh: no host is called $host" >&2; exit 255; }
cd / || exit 255
exec nsenter "--net=/run/netns/$host" "--uts=/run/uts/$host" env -i "PATH=$PATH" "HOME=$HOME" sh -c "$*"
